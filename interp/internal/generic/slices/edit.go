package slices

import "math"

func Clip[S ~[]E, E any](s S) S { return s[:len(s):len(s)] }

func Clone[S ~[]E, E any](s S) S {
	if s == nil {
		return nil
	}
	return append(make(S, 0), s...)
}

func Grow[S ~[]E, E any](s S, n int) S {
	if n < 0 {
		panic("cannot be negative")
	}
	if missing := n - (cap(s) - len(s)); missing > 0 {
		return append(s[:cap(s)], make(S, missing)...)[:len(s)]
	}
	return s
}

func Concat[S ~[]E, E any](slices ...S) S {
	total := 0
	for _, s := range slices {
		total += len(s)
	}
	all := Grow(S(nil), total)
	for _, s := range slices {
		all = append(all, s...)
	}
	return all
}

func Repeat[S ~[]E, E any](x S, count int) S {
	switch {
	case count < 0:
		panic("cannot be negative")
	case count > 0 && len(x) > math.MaxInt/count:
		panic("the result of (len(x) * count) overflows")
	}
	all := make(S, len(x)*count)
	for filled := copy(all, x); filled < len(all); filled *= 2 {
		copy(all[filled:], all[:filled])
	}
	return all
}

func Reverse[S ~[]E, E any](s S) {
	for i := range len(s) / 2 {
		mirrored := len(s) - 1 - i
		s[i], s[mirrored] = s[mirrored], s[i]
	}
}

func Insert[S ~[]E, E any](s S, i int, v ...E) S {
	_ = s[i:] // for the message of its panic
	return Replace(s, i, i, v...)
}

func Delete[S ~[]E, E any](s S, i, j int) S {
	_ = s[i:j:len(s)] // for the message of its panic
	return Replace(s, i, j)
}

func Replace[S ~[]E, E any](s S, i, j int, v ...E) S {
	_ = s[i:j] // for the message of its panic
	tail := s[j:]
	length := i + len(v) + len(tail)
	var result S
	if length > cap(s) {
		result = append(s[:i], make(S, length-i)...)
	} else {
		result, v = s[:length], Clone(v) // which may be a part of s
	}
	copy(result[i+len(v):], tail)
	copy(result[i:], v)
	if length < len(s) {
		clear(s[length:])
	}
	return result
}

func DeleteFunc[S ~[]E, E any](s S, del func(E) bool) S {
	kept := 0
	for _, e := range s {
		if !del(e) {
			s[kept] = e
			kept++
		}
	}
	clear(s[kept:])
	return s[:kept]
}

func Compact[S ~[]E, E comparable](s S) S { return CompactFunc(s, same[E]) }

func CompactFunc[S ~[]E, E any](s S, eq func(E, E) bool) S {
	var previous E
	started := false
	return DeleteFunc(s, func(e E) bool {
		repeated := started && eq(e, previous)
		previous, started = e, true
		return repeated
	})
}
