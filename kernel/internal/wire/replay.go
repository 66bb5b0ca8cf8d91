package wire

import "sync"

// generationSize is as many signatures as jupyter_client remembers.
const generationSize = 1 << 16

// recentSignatures remembers at least the latest generationSize signatures,
// and at most twice as many.
type recentSignatures struct {
	mu           sync.Mutex
	newer, older map[string]bool
}

// add reports whether signature is new.
func (r *recentSignatures) add(signature string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer[signature] || r.older[signature] {
		return false
	}
	if r.newer == nil || len(r.newer) == generationSize {
		r.newer, r.older = map[string]bool{}, r.newer
	}
	r.newer[signature] = true
	return true
}
