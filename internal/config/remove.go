package config

import (
	"bytes"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/tomlfile"
)

// Remove takes a table out of config.toml, with all that it holds. The rest of
// the file, comments included, stays as it is.
func Remove(home string, table ...string) error {
	return rewrite(home, func(data []byte) ([]byte, error) {
		if cut := without(data, table); len(cut) < len(data) {
			return cut, nil
		}
		return nil, fault.New(fault.Invalid, "%s has no lines of its own for %s", fileName, dotted(table)).Fix("Take it out of the file by hand.")
	})
}

// without drops the lines of a valid TOML document that lie at or under a table.
func without(data []byte, table []string) (kept []byte) {
	var p unstable.Parser
	var current []string
	done := 0
	for p.Reset(data); p.NextExpression(); {
		node := p.Expression()
		path, end := tomlfile.KeyOf(node)
		start := end
		if node.Kind == unstable.KeyValue {
			path, start, end = slices.Concat(current, path), int(node.Raw.Offset), int(node.Raw.Offset+node.Raw.Length)
		} else {
			current = path
		}
		if len(path) >= len(table) && slices.Equal(path[:len(table)], table) {
			kept = append(kept, data[done:bytes.LastIndexByte(data[:start], '\n')+1]...)
			_, after, _ := bytes.Cut(data[end:], []byte("\n"))
			done = len(data) - len(after)
		}
	}
	return append(kept, data[done:]...)
}
