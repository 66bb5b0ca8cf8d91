package engine

// An alias is its input under another identity. Recipes read through it, and holding it computes nothing.
type alias struct{}

// Alias returns a value that equals v, and can be told from it, at no cost. It must be ended with Unalias.
func Alias(v *Value) *Value { return derive(v.dtype, v.shape, alias{}, v) }

// Unalias turns an alias into an ordinary copy, so that if it is still held it gets memory of its own.
func Unalias(v *Value) {
	mu.Lock()
	defer mu.Unlock()
	if v.isAlias() {
		if v.recipe = (reshape{}); v.holds > 0 {
			currentPool().await(v)
		}
	}
}

func (v *Value) isAlias() bool {
	_, is := v.recipe.(alias)
	return is
}
