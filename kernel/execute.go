package kernel

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// abortDelay holds back a failure until the cells sent along with the failed
// one have arrived. A cell can fail sooner than Run All sends the next.
const abortDelay = 50 * time.Millisecond

type executeRequest struct {
	Code            string            `json:"code"`
	Silent          bool              `json:"silent"`
	StoreHistory    bool              `json:"store_history"`
	StopOnError     bool              `json:"stop_on_error"`
	AllowStdin      bool              `json:"allow_stdin"`
	UserExpressions map[string]string `json:"user_expressions"`
}

type executeReply struct {
	Status          string         `json:"status"`
	Count           int            `json:"execution_count"`
	UserExpressions map[string]any `json:"user_expressions"`
	Payload         []page         `json:"payload"`
}

type page struct {
	Source string `json:"source"`
	Data   Bundle `json:"data"`
	Start  int    `json:"start"`
}

type executeErrorReply struct {
	errorReply
	Count int `json:"execution_count"`
}

type executeInput struct {
	Code  string `json:"code"`
	Count int    `json:"execution_count"`
}

type executeResult struct {
	richContent
	Count int `json:"execution_count"`
}

type expressionResult struct {
	Status string `json:"status"`
	richContent
}

func (k *Kernel) execute(r request) (any, error) {
	k.pages = []page{}
	if r.received.Before(k.abortBefore) {
		return executeReply{Status: "aborted", Count: k.count, UserExpressions: map[string]any{}, Payload: k.pages}, nil
	}
	content := executeRequest{StoreHistory: true, StopOnError: true}
	if err := r.decode(&content); err != nil {
		return executeErrorReply{newErrorReply(err), k.count}, nil
	}

	var err error
	if content.Silent {
		_, err = k.runSilently(content.Code)
	} else {
		err = k.runVisibly(r, content)
	}
	if err != nil {
		return executeErrorReply{newErrorReply(err), k.count}, nil
	}
	reply := executeReply{Status: "ok", Count: k.count, Payload: k.pages}
	reply.UserExpressions = k.evaluate(r, content.UserExpressions)
	return reply, nil
}

func (k *Kernel) runVisibly(r request, content executeRequest) error {
	if content.StoreHistory {
		k.count++
	}
	k.output.beginCell(r.Header)
	k.closeReplacedPanels(r)
	k.iopub.publish("execute_input", r.Header, executeInput{Code: content.Code, Count: k.count})

	endInput := k.input.beginCell(r, content.AllowStdin)
	shown, err := k.run(content.Code, false)
	endInput()
	if content.StoreHistory {
		k.history.add(k.count, content.Code, shown)
	}
	result, err := encodeResult(shown, err)
	if err != nil && content.StopOnError {
		// Before the client hears of the failure, so that what it sends in response runs.
		time.Sleep(abortDelay)
		k.abortBefore = time.Now()
	}

	k.output.endCell()
	k.closeExpiredPanels()
	switch {
	case err != nil:
		k.iopub.publish("error", r.Header, newErrorReply(err).errorContent)
	case result != nil:
		k.iopub.publish("execute_result", r.Header, executeResult{richContent{Data: result}, k.count})
	}
	return err
}

func (k *Kernel) runSilently(code string) (json.RawMessage, error) {
	k.output.setMuted(true)
	defer k.output.setMuted(false)
	return encodeResult(k.run(code, true))
}

func (k *Kernel) run(code string, silent bool) (Bundle, error) {
	cell := Cell{Code: code, Count: k.count, Silent: silent, Interrupts: k.interrupts.current()}
	result, err := recovering(k.language.Execute, cell)
	k.interrupts.disarm()
	k.output.capture.SetPaced(true)
	return result, err
}

// Page shows help in the front end's pager, if the running cell succeeds. Only Language.Execute may call it.
func (k *Kernel) Page(text string) {
	k.pages = append(k.pages, page{Source: "page", Data: Bundle{"text/plain": text}})
}

// encodeResult gives nil for a cell that has no result.
func encodeResult(result Bundle, err error) (json.RawMessage, error) {
	if err != nil || len(result) == 0 {
		return nil, err
	}
	return recovering(encodeBundle, result)
}

// evaluate runs a request's user expressions, each of which fails on its own.
func (k *Kernel) evaluate(r request, expressions map[string]string) map[string]any {
	results := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		k.interrupts.arm(r)
		data, err := k.runSilently(expressions[name])
		if err != nil {
			results[name] = newErrorReply(err)
			continue
		}
		if data == nil {
			data = json.RawMessage("{}")
		}
		results[name] = expressionResult{"ok", richContent{Data: data}}
	}
	return results
}
