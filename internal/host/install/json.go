package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const space = " \t\r\n"

// A document is a JSON file that keeps its comments and layout when edited.
type document struct {
	root     hujson.Value
	original []byte
	memo     *memo
	newline  string
	indent   string
	vacated  bool // all that it held was ours
}

// parseJSON reads an object. Comments and trailing commas are refused unless
// the file's own program takes them.
func parseJSON(text []byte, comments bool, m *memo) (*document, error) {
	d := &document{original: text, memo: m, newline: newlineOf(text), indent: "  "}
	if blank(text) {
		text = []byte("{}" + d.newline)
	}
	var err error
	if d.root, err = hujson.Parse(bytes.Clone(text)); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, ok := d.root.Value.(*hujson.Object)
	switch {
	case !ok:
		return nil, errors.New("it does not hold a JSON object")
	case !comments && !d.root.IsStandard():
		return nil, errors.New("it has a comment or a trailing comma, which JSON does not allow")
	case len(top.Members) > 0:
		lead := string(top.Members[0].Name.BeforeExtra)
		if lead = lead[strings.LastIndexByte(lead, '\n')+1:]; blank([]byte(lead)) {
			d.indent = cmp.Or(lead, d.indent)
		}
	}
	return d, nil
}

func (d *document) bytes() []byte {
	switch {
	case d.vacated && d.memo.Blank != nil:
		return []byte(*d.memo.Blank)
	case d.vacated:
		return nil
	case blank(d.original) && len(slots(&d.root)) == 0:
		return d.original
	}
	return d.root.Pack()
}

// find returns the value at a path of keys, or nil.
func (d *document) find(path ...string) *hujson.Value {
	v := &d.root
	for _, key := range path {
		v = member(v, key)
	}
	return v
}

// indexOf finds a key. Of two that are the same, the later counts.
func indexOf(v *hujson.Value, key string) int {
	if v != nil && v.Value.Kind() == '{' {
		for i, s := range slices.Backward(slots(v)) {
			if stringOf(s.first) == key {
				return i
			}
		}
	}
	return -1
}

func member(v *hujson.Value, key string) *hujson.Value {
	if i := indexOf(v, key); i >= 0 {
		return slots(v)[i].last
	}
	return nil
}

func elements(v *hujson.Value) (all []*hujson.Value) {
	if v != nil && v.Value.Kind() == '[' {
		for _, s := range slots(v) {
			all = append(all, s.last)
		}
	}
	return all
}

func stringOf(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	s, _, _ := strings.Cut(v.Value.(hujson.Literal).String(), "\x00") // see maskJSON5
	return s
}

// A slot is a member or an element: its name and value, or its value twice.
type slot struct{ first, last *hujson.Value }

func slots(v *hujson.Value) (all []slot) {
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			all = append(all, slot{&c.Members[i].Name, &c.Members[i].Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			all = append(all, slot{&c.Elements[i], &c.Elements[i]})
		}
	}
	return all
}

// closing is what stands before the bracket that ends a container.
func closing(v *hujson.Value) *hujson.Extra {
	if c, ok := v.Value.(*hujson.Object); ok {
		return &c.AfterExtra
	}
	return &v.Value.(*hujson.Array).AfterExtra
}

// add appends a member to the object at path, or with no key an element to the
// array there, and makes the containers that are missing.
func (d *document) add(path []string, key string, value any) error {
	in, kind, name := d.find(path...), hujson.Kind('{'), "an object"
	if key == "" {
		kind, name = '[', "a list"
	}
	switch last := len(path) - 1; {
	case in == nil && key == "":
		return d.add(path[:last], path[last], []any{value})
	case in == nil:
		return d.add(path[:last], path[last], object{key: value})
	case in.Value.Kind() != kind:
		return fmt.Errorf("%q is not %s", strings.Join(path, "."), name)
	}
	present, end := slots(in), closing(in)
	outer := d.newline + strings.Repeat(d.indent, len(path))
	lead, indent, gap := outer+d.indent, d.indent, " "
	if len(present) > 0 && !bytes.Contains(hujson.Value{Value: in.Value}.Pack(), []byte("\n")) {
		lead, indent, gap = "", "", "" // the container is on one line
	}
	text := encode(value, strings.TrimLeft(lead, "\r\n"), indent)
	v, err := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(d.newline)))
	if err != nil {
		return err
	}
	// A comment after the last entry stays beside that entry.
	comment := bytes.TrimRight(*end, space)
	before, rest := slices.Concat(comment, []byte(lead)), (*end)[len(comment):]
	if len(present) > 0 && present[len(present)-1].last.AfterExtra != nil {
		v.AfterExtra = hujson.Extra{} // keeps the trailing comma
	}
	if len(present) == 0 && (len(path) > 0 || !blank(d.original)) {
		d.memo.noteEmpty(path, string(*end))
	}
	if *end = rest; len(present) == 0 {
		*end = hujson.Extra(outer)
	}
	switch c := in.Value.(type) {
	case *hujson.Object:
		v.BeforeExtra = hujson.Extra(gap)
		c.Members = append(c.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(key)}, Value: v})
	case *hujson.Array:
		v.BeforeExtra = before
		c.Elements = append(c.Elements, v)
	}
	return nil
}

func (m *memo) noteEmpty(path []string, inside string) {
	if m.Empty == nil {
		m.Empty = map[string]string{}
	}
	m.Empty[strings.Join(path, ".")] = inside
}

// removeAt undoes add. Comments before the entry stay.
func removeAt(in *hujson.Value, i int) {
	all, next := slots(in), closing(in)
	if i+1 < len(all) {
		next = &all[i+1].first.BeforeExtra
	}
	kept := all[i].first.BeforeExtra
	comment := bytes.TrimRight(kept, space)
	if _, err := hujson.Parse(slices.Concat(comment, *next, []byte("0"))); err == nil {
		kept = comment // unless it needs its line ending
	}
	if i > 0 && i == len(all)-1 { // the entry before has a trailing comma only if this one did
		after := &all[i-1].last.AfterExtra
		if all[i].last.AfterExtra == nil {
			kept, *after = slices.Concat(*after, kept), nil
		} else {
			*after = append(hujson.Extra{}, *after...)
		}
	}
	*next = slices.Concat(kept, *next)
	switch c := in.Value.(type) {
	case *hujson.Object:
		c.Members = slices.Delete(c.Members, i, i+1)
	case *hujson.Array:
		c.Elements = slices.Delete(c.Elements, i, i+1)
	}
}

// prune removes the containers along a path that a removal has left empty,
// unless they were there before.
func (d *document) prune(path ...string) {
	v := d.find(path...)
	if len(slots(v)) > 0 {
		return
	}
	end := closing(v)
	inside, wasThere := d.memo.Empty[strings.Join(path, ".")]
	switch last := len(path) - 1; {
	case wasThere && strings.Trim(inside, space) == string(bytes.Trim(*end, space)):
		*end = hujson.Extra(inside)
	case wasThere || !blank(*end):
	case last < 0:
		d.vacated = blank(v.BeforeExtra) && blank(v.AfterExtra)
	default:
		parent := d.find(path[:last]...)
		removeAt(parent, indexOf(parent, path[last]))
		d.prune(path[:last]...)
	}
}

// encode writes JSON with "&" and ">" as they are, and object keys in order.
func encode(v any, prefix, indent string) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent(prefix, indent)
	_ = enc.Encode(v) // only plain data is passed
	return bytes.TrimSpace(b.Bytes())
}

// A jsonServer registers the MCP server in one section of a JSON file.
type jsonServer struct {
	section  string
	entry    object
	comments bool
}

func (s jsonServer) put(text []byte, m *memo) ([]byte, error) {
	d, err := parseJSON(text, s.comments, m)
	if err != nil {
		return nil, err
	}
	present := d.find(s.section, serverName)
	if present == nil {
		m.Theirs = false
		err := d.add([]string{s.section}, serverName, s.entry)
		return d.bytes(), err
	}
	// Only the keys that Reins writes are brought up to date.
	for key, value := range s.entry {
		want, _ := hujson.Parse(encode(value, "", ""))
		switch got := member(present, key); {
		case got != nil && sameJSON(*got, want):
		case m.Theirs || !m.known:
			m.Theirs = true
			return text, nil
		case got != nil:
			got.Value = want.Value
		}
	}
	return d.bytes(), nil
}

func sameJSON(a, b hujson.Value) bool {
	a = a.Clone()
	a.Minimize()
	return bytes.Equal(a.Pack(), b.Pack())
}

func (s jsonServer) take(text []byte, m *memo) ([]byte, error) {
	d, err := parseJSON(text, s.comments, m)
	if err != nil {
		return nil, err
	}
	if present := d.find(s.section, serverName); present != nil && !m.Theirs {
		if m.Theirs = !m.known && !bytes.Contains(present.Pack(), []byte(`"mcp"`)); !m.Theirs {
			section := d.find(s.section)
			removeAt(section, indexOf(section, serverName))
			d.prune(s.section)
		}
	}
	return d.bytes(), nil
}
