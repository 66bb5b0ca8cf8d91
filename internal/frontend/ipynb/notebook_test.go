package ipynb

import (
	"strings"
	"testing"
)

func TestPythonsNaNsBecomeNull(t *testing.T) {
	n, err := Parse([]byte(`{"nbformat": 4, "cells": [{"cell_type": "code", "source": "\"\\\" NaN Infinity",
		"outputs": [{"data": {"application/json": [NaN, Infinity, -Infinity, 1]}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := n.Cells[0].Source(); got != `"\" NaN Infinity` {
		t.Errorf("the source became %s", got)
	}
	if got := strings.Join(strings.Fields(string(n.Bytes())), ""); !strings.Contains(got, "[null,null,null,1]") {
		t.Errorf("the notebook became %s", got)
	}
}
