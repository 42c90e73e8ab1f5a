package text

import (
	"fmt"
	"slices"
)

// First is a writer that keeps the first Max bytes and drops the rest.
type First struct {
	Max int

	kept []byte
}

func (f *First) Write(p []byte) (int, error) {
	room := min(len(p), f.Max-len(f.kept))
	f.kept = append(f.kept, p[:room]...)
	return len(p), nil
}

func (f *First) String() string { return string(f.kept) }

// Last is a writer that keeps the [Tail] of what is written to it, Max bytes at most.
type Last struct {
	Max int

	kept []byte
}

func (l *Last) Write(p []byte) (int, error) {
	// Trimming at twice the size moves each byte once. The byte to spare leaves the
	// cut to Tail, which makes it between characters.
	if l.kept = append(l.kept, p...); len(l.kept) > 2*l.Max {
		l.kept = slices.Delete(l.kept, 0, len(l.kept)-l.Max-1)
	}
	return len(p), nil
}

func (l *Last) String() string { return Tail(string(l.kept), l.Max) }

// Both is a writer that keeps Each bytes of the start, and as many of the end.
type Both struct {
	Each int

	head  First
	tail  Last
	total int64
}

func (b *Both) Write(p []byte) (int, error) {
	b.head.Max, b.tail.Max, b.total = b.Each, b.Each, b.total+int64(len(p))
	_, _ = b.tail.Write(p[min(len(p), b.Each-len(b.head.kept)):]) // it never fails
	return b.head.Write(p)
}

// Cut reports whether anything has been dropped.
func (b *Both) Cut() bool { return b.total > 2*int64(b.Each) }

// String says, between the two, how much is missing.
func (b *Both) String() string {
	head, tail := b.head.String(), b.tail.String()
	if !b.Cut() {
		return head + tail
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, b.total-int64(len(head)+len(tail)), tail)
}
