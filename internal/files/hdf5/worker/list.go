package worker

import "gokernel/internal/files/format"

// A listing enters each group once, so that cycles end. It follows soft and external links
// last, so that a group's members get their own names if they can.
type listing struct {
	objects   []Object
	entered   map[objectKey]bool
	links     []string
	nameBytes int
}

func (s *session) list() []Object {
	l := listing{entered: map[objectKey]bool{}}
	root := s.mustOpen(Location{})
	defer root.close()
	l.enter(root, "")
	for i := 0; i < len(l.links); i++ {
		l.add(l.links[i], func() *object { return s.mustOpen(Location{Path: l.links[i]}) })
	}
	return l.objects
}

func (l *listing) enter(group *object, prefix string) {
	key := group.key()
	if l.entered[key] {
		return
	}
	l.entered[key] = true
	for _, name := range group.names() {
		l.nameBytes += len(prefix) + len(name)
		if len(l.objects)+len(l.links) >= format.MaxEntries || l.nameBytes > format.MaxNameBytes {
			check(format.ErrTooMany)
		}
		if group.link(name).kind == hardLink {
			l.add(prefix+name, func() *object { return group.follow(name, nil) })
		} else {
			l.links = append(l.links, prefix+name)
		}
	}
}

// add lists an object that cannot be opened too, so that the others can still be read.
func (l *listing) add(name string, open func() *object) {
	var o *object
	var described Object
	err := attempt(func() {
		o = open()
		described = describe(o)
	})
	if o != nil {
		defer o.close()
	}
	if err != "" {
		described = Object{Kind: Unreadable, Why: err}
	}
	if described.Kind == Group {
		l.enter(o, name+"/")
		return
	}
	described.Name = name
	l.objects = append(l.objects, described)
}
