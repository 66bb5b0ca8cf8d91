package mat

import "gokernel/internal/files/format"

// Top has the variables. It opens no container, so one that is vast or damaged costs nothing.
func (t variables) Top() (entries []format.Entry, _ error) {
	for _, v := range t.list {
		if v.open != nil {
			v.value = failed(&format.NotNumericError{What: v.what(), Advice: "name one of the arrays in it"})
		}
		entries = append(entries, v.entry(v.name))
	}
	return entries, nil
}

// All has each variable, followed by what is in it.
func (t variables) All() ([]format.Entry, error) {
	l := listing{entered: map[uint64]bool{}, poll: t.poll}
	for _, v := range t.list {
		l.entries = append(l.entries, v.entry(v.name))
		if err := l.enter(v.name, v.value, 0); err != nil {
			return nil, err
		}
	}
	return l.entries, nil
}

// A listing enters each container once, since in v7.3 one can hold itself.
type listing struct {
	entries           []format.Entry
	entered           map[uint64]bool
	values, nameBytes int
	poll              func()
}

func (l *listing) enter(name string, v value, depth int) error {
	if v.open == nil {
		return nil
	}
	m, err := v.open()
	if err != nil && depth > 0 {
		l.entries = append(l.entries, failed(err).entry(name))
	}
	if err != nil || len(m.fields) == 0 || l.entered[m.key] {
		return nil
	}
	l.entered[m.key] = m.key != 0
	for index := range v.count() {
		for i, field := range m.fields {
			l.poll()
			member, inner := m.at(index, i), v.memberName(name, index, field)
			l.values, l.nameBytes = l.values+1, l.nameBytes+len(inner)
			if l.values > format.MaxEntries || l.nameBytes > format.MaxNameBytes {
				return format.ErrTooMany
			}
			if member.open == nil {
				l.entries = append(l.entries, member.entry(inner))
			}
			if err := l.enter(inner, member, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}
