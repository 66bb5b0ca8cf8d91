package crash

import (
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// mostBytes covers a full pipe of earlier output, and then the start of Go's report.
	mostBytes = 2 << 20
	mostLines = 30
	lineBytes = 300
)

// goReport matches the first line of what Go's runtime prints as it ends the process.
var goReport = regexp.MustCompile(`(?m)(fatal error: |^panic: |^runtime: |^unexpected fault address|^SIG[A-Z]+: )`)

// Previous tells why the last kernel died. It gives "" if that one ended well, and after the first call.
// It reads late, since the last words may still be arriving when a kernel starts.
func (r *Record) Previous() string {
	if r == nil || r.previous == nil {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(r.previous, mostBytes)) // a part is better than nothing
	r.previous.Close()
	r.previous = nil
	return explain(string(text), r.oomKills)
}

func explain(record string, oomKillsNow int64) string {
	header, words, _ := strings.Cut(record, "\n")
	cell, oomKillsThen := 0, oomKillsNow
	_, _ = fmt.Sscanf(header, "cell %d oom_kill %d", &cell, &oomKillsThen) // a full disk leaves no header
	text := "The previous kernel died"
	if cell > 0 {
		text += fmt.Sprintf(" while it ran In[%d]", cell)
	}
	text += ", and its variables are lost. "

	if at := goReport.FindStringIndex(words); at != nil {
		lines := linesOf(words[at[0]:])
		return text + "Go reported this, and the rest is in Jupyter's log:\n" + quoted(lines[:min(len(lines), mostLines)])
	}
	if oomKillsNow > oomKillsThen {
		text += "The host ran out of memory, and the system killed a process, most likely that kernel.\n"
	} else {
		text += "Go reported nothing, so it was killed by a signal, such as the SIGKILL of a forced restart " +
			"or of a limit on host memory, or compiled code made it exit.\n"
	}
	if lines := linesOf(words); len(lines) > 0 {
		text += "It last printed:\n" + quoted(lines[max(len(lines)-mostLines, 0):])
	}
	return text
}

func linesOf(text string) []string {
	return slices.Collect(strings.Lines(strings.TrimSpace(text)))
}

func quoted(lines []string) (text string) {
	for _, line := range lines {
		text += "    " + strings.TrimRight(line[:min(len(line), lineBytes)], "\n") + "\n"
	}
	return text
}

var (
	unifiedGroup = regexp.MustCompile(`(?m)^0::(.*)$`)
	oomKillCount = regexp.MustCompile(`(?m)^oom_kill (\d+)$`)
)

// oomKills counts the processes that have been killed for memory in this control group, or else on this host.
func oomKills() int64 {
	sources := []string{"/proc/vmstat"}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	if group := unifiedGroup.FindSubmatch(groups); group != nil {
		sources = slices.Insert(sources, 0, path.Join("/sys/fs/cgroup", string(group[1]), "memory.events"))
	}
	for _, source := range sources {
		text, _ := os.ReadFile(source)
		if match := oomKillCount.FindSubmatch(text); match != nil {
			count, _ := strconv.ParseInt(string(match[1]), 10, 64) // it has only digits
			return count
		}
	}
	return 0
}
