package engine

// Sources lists the computed values that some values are, or that they would be computed from.
func Sources(values ...*Value) (computed []*Value) {
	e := Current()
	e.mu.Lock()
	defer e.mu.Unlock()
	seen := map[*Value]bool{}
	for queue := append([]*Value{}, values...); len(queue) > 0; queue = queue[1:] {
		v := e.own(queue[0])
		if seen[v] {
			continue
		}
		seen[v], queue = true, append(queue, v.inputs...)
		if v.storage != nil {
			computed = append(computed, v)
		}
	}
	return computed
}
