package ipynb

// A Message is one about output, as Record takes it.
type Message struct {
	Type    string  `json:"type"`
	Content Content `json:"content"`
}

// Messages gives the fewest messages that make the cell's outputs again. They have no display IDs, which mean nothing to another kernel.
func (c *Cell) Messages() (messages []Message) {
	for _, o := range c.outputs {
		content := o.Content
		content.Text, content.Transient.DisplayID = o.printed.String(), ""
		messages = append(messages, Message{o.kind, content})
	}
	return messages
}
