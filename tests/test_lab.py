"""A session in JupyterLab. It leaves screenshots, of both themes, in pytest's temporary folder."""

import re

import pytest

pytest.importorskip("jupyterlab")
pytest.importorskip("selenium")

from lab import CHROMIUM, DRIVER, ActionChains, Keys, open_lab
from selenium.webdriver.support.select import Select

pytestmark = pytest.mark.skipif(
    not (CHROMIUM and DRIVER), reason="chromium and chromedriver are not both on PATH"
)

SOLVE = """x := tensor.Zeros(256, 256)
fmt.Println("solving")
for {
    x = x.Add(x.Roll(1, 0)).Add(noise).Mul(0.49)
}"""

LABEL = r"<b>$x$</b> \(y\)"
TUNE = f"""display.Interact(func(w float64, on bool, s string) {{ fmt.Println(w, on, s) }},
    display.LogSlider(`{LABEL}`, 0.01, 1, 1), display.Checkbox("on", false),
    display.Dropdown("s", "a", `{LABEL}`))"""
WATCH = """bar := display.Progress(0, display.Title("Steps"))
for { bar.Step(); time.Sleep(time.Second / 10) }"""


def contrast(lab, element):
    """WCAG's ratio between an element's text and all the grounds beneath it."""
    colours = lab.browser.execute_script(
        """const colours = [getComputedStyle(arguments[0]).color];
        for (let e = arguments[0]; e; e = e.parentElement)
            colours.push(getComputedStyle(e).backgroundColor);
        return colours""",
        element,
    )
    ink, *grounds = ([*map(float, re.findall(r"[\d.]+", colour)), 1][:4] for colour in colours)

    def luminance(*layers):
        rgb = [255] * 3
        for *top, alpha in reversed(layers):
            rgb = [alpha * t + (1 - alpha) * b for t, b in zip(top, rgb, strict=True)]
        weights = 0.2126, 0.7152, 0.0722
        return sum(w * (c / 255) ** 2.2 for w, c in zip(weights, rgb, strict=True)) + 0.05

    return max(ratio := luminance(ink, *grounds) / luminance(*grounds), 1 / ratio)


def work_the_controls(lab):
    cell = lab.run(TUNE)
    lab.find(".widget-label", LABEL, cell)
    lab.slide(cell, 0.25)
    lab.find("input[type=checkbox]", within=cell).click()
    Select(lab.find("select", within=cell)).select_by_visible_text(LABEL)
    lab.output(cell, f"0.25 true {LABEL}")
    assert "on = " not in cell.text, "the copy for the saved notebook is hidden"

    cell = lab.run("volume := tensor.Rand(4, 8, 30); display.Stack(volume, display.FigSize(2, 2))")
    Select(lab.find("select", within=cell)).select_by_visible_text("2")
    lab.drawn(cell, "slice 15 along axis 2")
    lab.slide(cell, 29)
    lab.drawn(cell, "slice 29 along axis 2")


def come_back_in_a_solve(lab, file):
    """Reopening loses the outputs and the connection, as a reload does, at much less cost."""

    def steps():
        script = "return document.querySelector('.jp-Notebook')?.textContent ?? ''"
        return re.findall(r"Steps (\d+) in", lab.browser.execute_script(script))

    def closed():
        """The running cell may have changed the notebook since it was saved."""
        lab.browser.execute_script("document.querySelector('.jp-Dialog .jp-mod-warn')?.click()")
        return not steps()

    cell = lab.run(WATCH)
    lab.find(".widget-output", "Steps", cell)
    lab.click_tool("docmanager:save")
    lab.until(lambda: "Steps:" in file.read_text())
    lab.find(".lm-DockPanel .lm-mod-current .lm-TabBar-tabCloseIcon").click()
    lab.until(closed)
    lab.find('.jp-SideBar [data-id="filebrowser"]').click()
    lab.find(".jp-DirListing-item", file.name).click()
    lab.press(Keys.ENTER)
    lab.find(".jp-CodeCell")
    lab.find(".jp-CodeCell .jp-InputPrompt").click()
    lab.press(*12 * [Keys.DOWN])
    first = lab.until(steps)
    lab.until(lambda: steps() not in ([], first))
    lab.click_tool("notebook:interrupt-kernel")
    lab.await_idle()


def open_the_panel_and_the_manual(lab, folder):
    """Return a tensor's row in the variables panel, which stays open."""
    # JupyterLab hides a kernel's links until the tab changes, if the kernel starts very quickly.
    lab.find(".lm-TabBar-addButton").click()
    lab.find(".lm-TabBar-tabCloseIcon", within=lab.find(".lm-TabBar-tab", "Launcher")).click()
    lab.choose("Help", "gokernel Manual")
    lab.browser.switch_to.frame(lab.find(".jp-Help iframe"))
    lab.find("nav a", "Magics").click()
    heading = lab.find("h1", "Magics")
    top = "return arguments[0].getBoundingClientRect().top"
    lab.until(lambda: 0 <= lab.browser.execute_script(top, heading) < 100)
    lab.browser.switch_to.default_content()
    lab.browser.save_screenshot(folder / "manual.png")
    lab.find(".lm-TabBar-tabCloseIcon", within=lab.find(".lm-TabBar-tab", "Manual")).click()

    lab.find('.jp-SideBar [data-id="filebrowser"]').click()  # which makes room
    lab.find(".jp-DebuggerBugButton").click()
    lab.find('.jp-SideBar [data-id="jp-debugger-sidebar"]').click()
    lab.find(".jp-DebuggerVariables .jp-TreeItem", "Float32 [256 256], 256 KiB on")

    (folder / "work" / "scan 1.npy").touch()
    cell = lab.write('scans := map[string]*tensor.Tensor{"sc')
    lab.press(Keys.TAB)
    lab.find(".jp-Completer-item", "scan 1.npy").click()
    lab.find(".cm-line", '"scan 1.npy', cell)
    lab.press('": noise.CPU()}')
    lab.run()
    lab.find(".jp-DebuggerVariables-name", "scans").click()
    variable = lab.find(".jp-TreeItem .jp-TreeItem", "256 KiB on the host")

    lab.write("strings.Cut(")
    lab.browser.switch_to.active_element.send_keys(Keys.SHIFT, Keys.TAB)
    lab.find(".jp-Tooltip", "Cut slices s around")
    lab.press(Keys.ESCAPE)
    latest = lab.run('"", "")')

    gutter = lab.find(".cm-breakpoint-gutter", within=cell)
    ActionChains(lab.browser).click(gutter).perform()
    lab.output(latest, "gokernel has no breakpoints")
    return variable


def test_a_session_in_jupyterlab(tmp_path):
    with open_lab(tmp_path) as lab:
        card = lab.find('.jp-LauncherCard[data-category="Notebook"]', "Go (gokernel)")
        logo = lab.find("img", within=card)
        assert "/kernelspecs/gokernel/logo-" in logo.get_attribute("src")
        lab.until(lambda: logo.get_property("naturalWidth"))
        lab.browser.save_screenshot(tmp_path / "launcher.png")
        card.click()
        lab.await_idle()

        cell = lab.write("func side() int { return 256 }\nnoise := tensor.Randn(side(), side())\n")
        keyword = lab.find(".cm-line span", "func", cell)  # which is no keyword of Python's
        plain = lab.find(".cm-line", within=cell)
        lab.until(
            lambda: keyword.value_of_css_property("color") != plain.value_of_css_property("color")
        )

        lab.press("noise.S", Keys.TAB)
        lab.find(".jp-Completer-item", "Shape").click()
        lab.find(".cm-line", "noise.Shape", cell)
        lab.press("()")
        lab.output(lab.run(), "[256 256]")

        cell = lab.run(SOLVE)
        lab.output(cell, "solving")
        lab.click_tool("notebook:interrupt-kernel")
        stopped = lab.output(
            cell, "Interrupted: stopped the loop at In[2]:3 after a whole iteration"
        )

        cell = lab.run("%memstat")
        row = lab.find('[style*="table-row"]', "In[2]:4", cell)
        assert row.text.split() == ["■", "x", "256", "KiB", "In[2]:4", "Float32[256", "256]"]

        variable = open_the_panel_and_the_manual(lab, tmp_path)

        for theme in "Light", "Dark":
            lab.choose("Settings", "Theme", f"JupyterLab {theme}")
            lab.find(f'body[data-jp-theme-name="JupyterLab {theme}"]')
            lab.until(lambda: not lab.browser.find_elements("id", "jupyterlab-splash"))
            for text in lab.find("span", within=row), lab.find("span", "Interrupted", stopped):
                assert contrast(lab, text) > 4.5
            assert variable.is_displayed()
            lab.browser.save_screenshot(tmp_path / f"{theme.lower()}.png")

        cell = lab.run('var n int; fmt.Print("How many? "); fmt.Scan(&n); display.Image(x); n * 7')
        lab.find("input.jp-Stdin-input", within=cell).send_keys("6", Keys.ENTER)
        lab.find(".jp-OutputArea-executeResult", "42", cell)
        assert lab.until(lambda: lab.find("img", within=cell).get_property("naturalWidth")) >= 256

        work_the_controls(lab)
        come_back_in_a_solve(lab, tmp_path / "work" / "Untitled.ipynb")

        lab.click_tool("notebook:restart-kernel")
        lab.find(".jp-Dialog button.jp-mod-accept").click()
        lab.until(lambda: not lab.browser.find_elements("css selector", ".jp-Dialog"))
        cell = lab.run("x")
        lab.output(cell, "In[1]:1:1: undefined: x")
