package kernel

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

type errorContent struct {
	Name      string   `json:"ename"`
	Message   string   `json:"evalue"`
	Traceback []string `json:"traceback"`
}

type errorReply struct {
	Status string `json:"status"`
	errorContent
}

func newErrorReply(err error) errorReply {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Name: "Error", Message: err.Error()}
	}
	content := errorContent(*failure)
	if len(content.Traceback) == 0 {
		content.Traceback = []string{failure.Error()}
	}
	return errorReply{Status: "error", errorContent: content}
}

// recovering turns a panic in f into an error, so that a bug in the language
// does not cost the user the notebook's variables.
func recovering[In, Out any](f func(In) (Out, error), in In) (out Out, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			failure := &Error{Name: "InternalError", Message: fmt.Sprint(cause)}
			failure.Traceback = strings.Split(failure.Error()+"\n"+string(debug.Stack()), "\n")
			err = failure
		}
	}()
	return f(in)
}
