package archive

import (
	"encoding/json"
	"fmt"
	"io"
)

// Bytes gives a member whose content is at hand.
func Bytes(name string, content []byte) Member {
	return Member{Name: name, Size: int64(len(content)), Write: func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}}
}

// ReadJSON decodes a whole member.
func (r *Reader) ReadJSON(name string, into any) error {
	content, _, err := r.Member(name)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("it is damaged: %q: %w", name, err)
	}
	return nil
}
