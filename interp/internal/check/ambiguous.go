package check

import (
	"strconv"
	"strings"
)

// withImportChoices adds the cure to a message about a name that several packages share, such as rand.
func (c *checker) withImportChoices(message string) string {
	name, undefined := strings.CutPrefix(message, undefinedName)
	if !undefined || !c.qualifiers[name] {
		return message
	}
	var choices []string
	for _, path := range c.notebook.library.PathsOf(name) {
		choices = append(choices, "import "+strconv.Quote(path))
	}
	if len(choices) < 2 {
		return message
	}
	return message + "; several packages have that name, so write one of: " + strings.Join(choices, ", ")
}
