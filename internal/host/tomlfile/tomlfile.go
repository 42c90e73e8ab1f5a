// Package tomlfile reads a versioned TOML file that people write, strictly, and
// says on which line it is wrong.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
)

const maxSize = 256 << 10

// A File is one file, kept to say where a fault lies.
type File struct {
	Name string
	Code fault.Code // of its faults
	Page string     // the page of the manual that describes its format
	Then string     // a command to run once it has been corrected, if any

	data []byte
}

// Decode reads the file from r into value, of which version is a field. Nothing
// is ever skipped: an unknown key is a fault, and so is a version above newest.
func (f *File) Decode(r io.Reader, value any, version *int, newest int) (err error) {
	if f.data, err = io.ReadAll(io.LimitReader(text.NewReader(r), maxSize+1)); err != nil {
		return f.Unreadable(err)
	}
	if len(f.data) > maxSize {
		return f.Unreadable(errors.New("it is larger than 256 KiB"))
	}
	err = toml.NewDecoder(bytes.NewReader(f.data)).DisallowUnknownFields().Decode(value)
	if *version > newest { // its keys may be ones that this release does not know
		return f.Fault("version", fmt.Sprintf("format %d is newer than this release reads", *version)).Fix("Upgrade Reins.")
	}
	if err != nil {
		return f.explain(err)
	}
	return f.repeated()
}

// Text returns what [File.Decode] read.
func (f *File) Text() []byte { return f.data }

// Unreadable is a fault of the whole file.
func (f *File) Unreadable(err error) error {
	return fault.New(f.Code, "cannot read %s: %w", f.Name, err).Fix("Make it a readable TOML file; %s describes the format.", f.Page)
}

// Fault is a fault of one key, named as in "command[2].run".
func (f *File) Fault(key, cause string) *fault.Error { return f.at(f.line(key), key, cause) }

func (f *File) at(line int, key, cause string) *fault.Error {
	then := ""
	if f.Then != "" {
		then = ", then run `" + f.Then + "`"
	}
	return fault.New(f.Code, "%s:%d: %s: %s", f.Name, line, key, cause).Fix("Correct line %d%s; %s describes the format.", line, then, f.Page)
}

func (f *File) explain(err error) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return f.at(line, strings.Join(strict.Errors[0].Key(), "."), "there is no such key")
	}
	decode, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return f.Unreadable(err)
	}
	line, cause := Explain(decode, f.data)
	key := strings.Join(decode.Key(), ".")
	if key == "" {
		key, _, _ = strings.Cut(lineOf(f.data, line), "=")
		key = text.Line(key, 40)
	}
	return f.at(line, key, cause)
}

func lineOf(data []byte, n int) string {
	lines := strings.Split(string(data), "\n")
	return lines[min(max(n, 1), len(lines))-1]
}

// Explain says on which line of data the decoder failed, and why. It names what
// pasting from a page or a word processor leaves, which the decoder shows as
// another character.
func Explain(err *toml.DecodeError, data []byte) (line int, cause string) {
	line, column := err.Position()
	at := lineOf(data, line)
	switch r, _ := utf8.DecodeRuneInString(at[min(max(column-1, 0), len(at)):]); {
	case r > unicode.MaxASCII && unicode.IsSpace(r):
		return line, fmt.Sprintf("there is a no-break or wide space (%U) where a plain one belongs", r)
	case unicode.In(r, unicode.Pi, unicode.Pf):
		return line, fmt.Sprintf("there is a curly quote (%c) where a straight one belongs", r)
	}
	return line, plainCause(strings.TrimPrefix(err.Error(), "toml: "))
}

// plainCause rewords the decoder's complaint about a type, which names Go's.
func plainCause(cause string) string {
	if !strings.HasPrefix(cause, "cannot ") {
		return cause
	}
	for _, want := range [][2]string{
		{"[]string", `a list of strings, such as ["a", "b"]`},
		{"[]int", "a list of numbers"},
		{"[]", "a table under a header in double brackets"},
		{"type string", "a string in quotes"},
		{"type bool", "true or false"},
		{"type int", "a whole number"},
		{"float", "a number, without quotes"},
	} {
		if strings.Contains(cause, want[0]) {
			return "the value must be " + want[1]
		}
	}
	return cause
}

// A place is a key or a table, named as in "command[2].run", and its line.
type place struct {
	key  string
	line int
}

func (f *File) places() (places []place) {
	var parser unstable.Parser
	parser.Reset(f.data)
	table, seen := "", map[string]int{}
	for parser.NextExpression() {
		node := parser.Expression()
		parts, end := KeyOf(node)
		key, line := strings.ToLower(strings.Join(parts, ".")), parser.Shape(unstable.Range{Offset: uint32(end)}).Start.Line
		switch node.Kind {
		case unstable.ArrayTable:
			seen[key]++
			key = fmt.Sprintf("%s[%d]", key, seen[key])
			table = key + "."
		case unstable.Table:
			table = key + "."
		default:
			key = table + key
		}
		places = append(places, place{key, line})
	}
	return places
}

// line finds a key, or else the table that lacks it.
func (f *File) line(key string) int {
	line := 1
	for _, p := range f.places() {
		if p.key == key || strings.HasPrefix(key, p.key+".") || strings.HasPrefix(key, p.key+"[") {
			line = p.line
		}
	}
	return line
}

// repeated finds a key that is set twice in different letter case, where the
// decoder would let the second win unseen.
func (f *File) repeated() error {
	seen := map[string]bool{}
	for _, p := range f.places() {
		if seen[p.key] {
			return f.at(p.line, p.key, "it is set twice")
		}
		seen[p.key] = true
	}
	return nil
}

// KeyOf returns the parts of an expression's key, and the offset of its end.
func KeyOf(node *unstable.Node) (path []string, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		path, end = append(path, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return path, end
}
