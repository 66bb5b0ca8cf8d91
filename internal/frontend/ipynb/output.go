package ipynb

import (
	"strings"
)

// Content is what the kernel's messages about output hold. Each type of message uses a few of the fields.
type Content struct {
	Name      string `json:"name"`
	Text      string `json:"text"`
	Data      Object `json:"data"`
	Metadata  Object `json:"metadata"`
	Transient struct {
		DisplayID string `json:"display_id"`
	} `json:"transient"`
	Count      int      `json:"execution_count"`
	ErrorName  string   `json:"ename"`
	ErrorValue string   `json:"evalue"`
	Traceback  []string `json:"traceback"`
	Wait       bool     `json:"wait"`
}

type output struct {
	kind string
	Content
	printed streamText
}

// Record applies a message from cell to the notebook, as a front end would. It returns false
// if that type of message is not about output.
func (n *Notebook) Record(cell *Cell, messageType string, content Content) bool {
	switch messageType {
	case "clear_output":
		cell.clearNext = content.Wait
		if !content.Wait {
			cell.outputs = nil
		}
	case "update_display_data":
		n.update(content)
	case "display_data", "execute_result":
		n.update(content)
		cell.add(messageType, content)
	case "stream", "error":
		cell.add(messageType, content)
	default:
		return false
	}
	return true
}

func (c *Cell) add(kind string, content Content) {
	if c.clearNext {
		c.outputs, c.clearNext = nil, false
	}
	text := content.Text
	content.Text = ""
	last := len(c.outputs) - 1
	if continues := kind == "stream" && last >= 0 && c.outputs[last].Name == content.Name; !continues {
		c.outputs = append(c.outputs, &output{kind: kind, Content: content})
	}
	c.outputs[len(c.outputs)-1].printed.write(text)
}

// update replaces every output that has the same display ID, in any cell.
func (n *Notebook) update(content Content) {
	if content.Transient.DisplayID == "" {
		return
	}
	for _, cell := range n.Cells {
		for _, o := range cell.outputs {
			if o.Transient == content.Transient {
				o.Data, o.Metadata = content.Data, content.Metadata
			}
		}
	}
}

func (o *output) encodable() map[string]any {
	fields := map[string]any{"output_type": o.kind}
	switch o.kind {
	case "stream":
		fields["name"], fields["text"] = o.Name, lines(o.printed.String())
	case "error":
		fields["ename"], fields["evalue"] = o.ErrorName, o.ErrorValue
		fields["traceback"] = append([]string{}, o.Traceback...)
	case "execute_result":
		fields["execution_count"] = o.Count
		fallthrough
	default:
		fields["data"], fields["metadata"] = inLines(o.Data), o.Metadata.with(map[string]any{})
	}
	return fields
}

// inLines splits the values of text MIME types into lines, as nbformat stores them.
func inLines(data Object) map[string]any {
	split := map[string]any{}
	for mime := range data {
		isText := strings.HasPrefix(mime, "text/") || mime == "image/svg+xml" || mime == "application/javascript"
		text := ""
		if isText && data.Get(mime, &text) {
			split[mime] = lines(text)
		}
	}
	return data.with(split)
}
