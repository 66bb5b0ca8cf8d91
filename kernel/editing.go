package kernel

import "unicode/utf8"

// This file answers what front ends ask while the user types.

type codeRequest struct {
	Code   string `json:"code"`
	Cursor *int   `json:"cursor_pos"`
}

// cursor returns the cursor's offset in bytes. The protocol counts code points, and it defaults to the end.
func (c codeRequest) cursor() int {
	if c.Cursor != nil {
		points := 0
		for offset := range c.Code {
			if points >= *c.Cursor {
				return offset
			}
			points++
		}
	}
	return len(c.Code)
}

type isCompleteReply struct {
	Status string  `json:"status"`
	Indent *string `json:"indent,omitempty"` // present only for incomplete code
}

func (k *Kernel) isComplete(r request) (any, error) {
	var content codeRequest
	if err := r.decode(&content); err != nil {
		return nil, err
	}
	status, indent := k.language.IsComplete(content.Code)
	if status != "incomplete" {
		return isCompleteReply{Status: status}, nil
	}
	return isCompleteReply{Status: status, Indent: &indent}, nil
}

type completeReply struct {
	Status      string   `json:"status"`
	Matches     []string `json:"matches"`
	CursorStart int      `json:"cursor_start"`
	CursorEnd   int      `json:"cursor_end"`
	Metadata    struct {
		Types []matchType `json:"_jupyter_types_experimental"`
	} `json:"metadata"`
}

// A matchType is what JupyterLab shows beside a match.
type matchType struct {
	Start     int    `json:"start"`
	End       int    `json:"end"`
	Text      string `json:"text"`
	Type      string `json:"type"`
	Signature string `json:"signature"`
}

func (k *Kernel) complete(r request) (any, error) {
	var content codeRequest
	if err := r.decode(&content); err != nil {
		return nil, err
	}
	cursor := content.cursor()
	matches, offset := k.language.Complete(content.Code, cursor)
	start, end := utf8.RuneCountInString(content.Code[:offset]), utf8.RuneCountInString(content.Code[:cursor])
	reply := completeReply{Status: "ok", Matches: make([]string, len(matches)), CursorStart: start, CursorEnd: end}
	reply.Metadata.Types = make([]matchType, len(matches))
	for i, match := range matches {
		reply.Matches[i], reply.Metadata.Types[i] = match.Text, matchType{start, end, match.Text, match.Kind, match.Signature}
	}
	return reply, nil
}

type inspectReply struct {
	Status string `json:"status"`
	Found  bool   `json:"found"`
	richContent
}

func (k *Kernel) inspect(r request) (any, error) {
	var content codeRequest
	if err := r.decode(&content); err != nil {
		return nil, err
	}
	description := k.language.Inspect(content.Code, content.cursor())
	data, err := encodeBundle(description)
	return inspectReply{"ok", len(description) > 0, richContent{Data: data}}, err
}
