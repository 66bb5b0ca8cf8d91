package ipynb

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

// saved plays lines of "cell type content" to a notebook of two cells, and gives their outputs as compact JSON.
func saved(t *testing.T, script string) string {
	t.Helper()
	n, err := Parse([]byte(`{"nbformat": 4, "cells": []}`))
	if err != nil {
		t.Fatal(err)
	}
	n.Insert(0, NewCodeCell(""))
	n.Insert(1, NewCodeCell(""))
	for line := range strings.Lines(strings.TrimSpace(script)) {
		words := strings.SplitN(strings.TrimSpace(line), " ", 3)
		var content Content
		if err := json.Unmarshal([]byte(words[2]), &content); err != nil {
			t.Fatal(err)
		}
		n.Record(n.Cells[words[0][0]-'0'], words[1], content)
	}
	var file struct{ Cells []Object }
	if err := json.Unmarshal(n.Bytes(), &file); err != nil {
		t.Fatal(err)
	}
	var compact bytes.Buffer
	for _, cell := range file.Cells {
		if err := json.Compact(&compact, cell["outputs"]); err != nil {
			t.Fatal(err)
		}
	}
	return compact.String()
}

func TestRecord(t *testing.T) {
	stream := func(name, lines string) string {
		return `{"name":"` + name + `","output_type":"stream","text":[` + lines + `]}`
	}
	display := func(text string) string {
		return `{"data":{"text/plain":["` + text + `"]},"metadata":{},"output_type":"display_data"}`
	}
	for name, test := range map[string]struct{ script, want string }{
		"neighbouring streams merge": {`
			0 stream {"name": "stdout", "text": "a"}
			0 stream {"name": "stdout", "text": "b\nc"}
			0 stream {"name": "stderr", "text": "d"}`,
			"[" + stream("stdout", `"ab\n","c"`) + "," + stream("stderr", `"d"`) + "][]",
		},
		"lines are overwritten": {`
			0 stream {"name": "stdout", "text": "éé10%\r"}
			0 stream {"name": "stdout", "text": "ab2\r\n\bxy\bz"}`,
			"[" + stream("stdout", `"ab20%\n","xz"`) + "][]",
		},
		"an update reaches an earlier cell": {`
			0 display_data {"data": {"text/plain": "old"}, "transient": {"display_id": "a"}}
			0 display_data {"data": {"text/plain": "other"}}
			1 update_display_data {"data": {"text/plain": "new"}, "transient": {"display_id": "a"}}
			1 update_display_data {"data": {"text/plain": "lost"}, "transient": {}}`,
			"[" + display("new") + "," + display("other") + "][]",
		},
		"clearing waits if told to": {`
			0 display_data {"data": {"text/plain": "gone"}}
			0 clear_output {"wait": true}
			0 display_data {"data": {"text/plain": "kept"}}
			0 clear_output {"wait": true}
			1 display_data {"data": {"text/plain": "gone"}}
			1 clear_output {"wait": false}`,
			"[" + display("kept") + "][]",
		},
		"only text is split": {`
			0 execute_result {"execution_count": 3, "data": {"application/json": {"a": 1.0}, "image/png": "AA==", "text/html": "<p>\n"}}`,
			`[{"data":{"application/json":{"a":1.0},"image/png":"AA==","text/html":["<p>\n"]},"execution_count":3,"metadata":{},"output_type":"execute_result"}][]`,
		},
	} {
		if got := saved(t, test.script); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}
