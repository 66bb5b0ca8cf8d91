package kernel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// historySession is the only session there is, since the history ends with the kernel.
	historySession = 1

	maxHistoryCells       = 10_000
	maxHistoryResultBytes = 1 << 10
)

// A history is the latest cells that were counted, oldest first.
type history []historyEntry

type historyEntry struct {
	count  int
	code   string
	result *string
}

type historyRequest struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"`
	Start   int    `json:"start"`
	Stop    *int   `json:"stop"`
	N       *int   `json:"n"`
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

type historyReply struct {
	Status  string   `json:"status"`
	History [][3]any `json:"history"` // the session, the count, and the code with or without its result
}

func (h *history) add(count int, code string, result Bundle) {
	entry := historyEntry{count: count, code: code}
	if text, ok := result["text/plain"].(string); ok {
		if len(text) > maxHistoryResultBytes {
			text = strings.ToValidUTF8(text[:maxHistoryResultBytes], "") + "…"
		}
		entry.result = &text
	}
	*h = append(h.last(maxHistoryCells-1), entry)
}

func (h history) last(n int) history { return h[len(h)-min(max(n, 0), len(h)):] }

func (h *history) answer(r request) (any, error) {
	content := historyRequest{Access: "range", Pattern: "*"}
	if err := r.decode(&content); err != nil {
		return nil, err
	}
	entries, err := slices.Clone(*h).selected(content)
	reply := historyReply{Status: "ok", History: make([][3]any, len(entries))}
	for i, entry := range entries {
		reply.History[i] = [3]any{historySession, entry.count, entry.code}
		if content.Output {
			reply.History[i][2] = [2]any{entry.code, entry.result}
		}
	}
	return reply, err
}

// selected filters h in place.
func (h history) selected(r historyRequest) (history, error) {
	switch r.Access {
	case "range":
		if r.Session != 0 && r.Session != historySession { // 0 is the present one
			return nil, nil
		}
		return slices.DeleteFunc(h, func(e historyEntry) bool { return e.count < r.Start || r.Stop != nil && e.count >= *r.Stop }), nil
	case "search":
		pattern, err := compileGlob(r.Pattern)
		if err != nil {
			return nil, &Error{Name: "BadRequest", Message: "the pattern is too large"}
		}
		h = slices.DeleteFunc(h, func(e historyEntry) bool { return !pattern.MatchString(e.code) })
		if r.Unique {
			h = h.withoutRepeats()
		}
	case "tail":
	default:
		return nil, &Error{Name: "BadRequest", Message: fmt.Sprintf("hist_access_type is %q, and not range, tail or search", r.Access)}
	}
	if r.N != nil {
		h = h.last(*r.N)
	}
	return h, nil
}

// withoutRepeats keeps the latest run of each cell.
func (h history) withoutRepeats() history {
	latest := map[string]int{}
	for _, entry := range h {
		latest[entry.code] = entry.count
	}
	return slices.DeleteFunc(h, func(e historyEntry) bool { return latest[e.code] != e.count })
}

var wildcards = strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`)

// compileGlob differs from path.Match in that * also matches slashes.
func compileGlob(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(pattern)) + `$`)
}
