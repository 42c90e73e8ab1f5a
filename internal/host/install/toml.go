package install

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/reins/reins/internal/host/tomlfile"
)

// decodeTOML reads a whole file.
func decodeTOML(text []byte) (settings object, err error) {
	err = toml.Unmarshal(text, &settings)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return settings, err
}

// lookup returns the value at a path of keys, or nil.
func lookup(v any, path ...string) any {
	for _, key := range path {
		in, _ := v.(object)
		v = in[key]
	}
	return v
}

// A span is a table's text, from its header to the end of its last setting.
type span struct {
	key        []string
	start, end int
}

func tables(text []byte) (all []span) {
	var p unstable.Parser
	for p.Reset(text); p.NextExpression(); {
		e := p.Expression()
		if e.Kind != unstable.Table && e.Kind != unstable.ArrayTable {
			continue
		}
		key, keyEnd := tomlfile.KeyOf(e)
		s := span{key, bytes.LastIndexByte(text[:keyEnd], '\n') + 1, len(text)}
		if len(all) > 0 {
			all[len(all)-1].end = s.start
		}
		all = append(all, s)
	}
	for i, s := range all {
		at := s.start
		for line := range bytes.Lines(text[s.start:s.end]) {
			if content := bytes.TrimSpace(line); len(content) > 0 && content[0] != '#' {
				all[i].end = at + len(bytes.TrimRight(line, "\r\n"))
			}
			at += len(line)
		}
	}
	return all
}

// setTable replaces the table with a key where it stands, or appends it.
func setTable(text []byte, key []string, lines ...string) []byte {
	newline, header := newlineOf(text), slices.Clone(key)
	if last := len(key) - 1; key[last] != serverName {
		header[last] = string(encode(key[last], "", ""))
	}
	table := []byte(strings.Join(append([]string{"[" + strings.Join(header, ".") + "]"}, lines...), newline))
	for _, s := range tables(text) {
		if slices.Equal(s.key, key) {
			return slices.Concat(text[:s.start], table, text[s.end:])
		}
	}
	switch {
	case len(text) == 0:
		return append(table, newline...)
	case bytes.HasSuffix(text, []byte("\n")):
		return slices.Concat(text, []byte(newline), table, []byte(newline))
	}
	return slices.Concat(text, []byte(newline+newline), table)
}

// dropTable undoes setTable, and takes the tables below the key with it.
func dropTable(text []byte, key ...string) []byte {
	for _, s := range slices.Backward(tables(text)) {
		if len(s.key) < len(key) || !slices.Equal(s.key[:len(key)], key) {
			continue
		}
		head, tail := text[:s.start], text[s.end:]
		for range 2 {
			if s.start == 0 {
				tail = bytes.TrimPrefix(bytes.TrimPrefix(tail, []byte("\r")), []byte("\n"))
			} else if cut, ok := bytes.CutSuffix(head, []byte("\n")); ok {
				head = bytes.TrimSuffix(cut, []byte("\r"))
			}
		}
		text = append(slices.Clip(head), tail...)
	}
	return text
}

// setting writes one line. JSON's strings and lists are also TOML's.
func setting(key string, value any) string { return key + " = " + string(encode(value, "", "")) }
