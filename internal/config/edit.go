package config

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/tomlfile"
)

// Set saves one setting in config.toml, if the whole file is then valid. The
// rest of the file, comments included, stays as it is.
func Set(home, key, value string) error {
	key = strings.TrimSpace(key)
	typed, err := typedValue(key, value)
	if err != nil {
		return err
	}
	return rewrite(home, func(data []byte) ([]byte, error) { return splice(data, strings.Split(key, "."), typed), nil })
}

// rewrite changes config.toml under a lock, if the whole file is then valid.
func rewrite(home string, change func([]byte) ([]byte, error)) error {
	path := filepath.Join(home, fileName)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	lock := flock.New(filepath.Join(home, ".config.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	data, err := readFile(path)
	if err != nil {
		return err
	}
	if _, err := parse(path, data); err != nil {
		return err
	}
	if len(data) == 0 {
		data = fmt.Appendf(nil, "version = %d\n", formatVersion)
	}
	if data, err = change(data); err != nil {
		return err
	}
	if _, err := build(path, data, noVariables, nil); err != nil {
		return fault.New(fault.Invalid, "the setting was not saved: %w", err).Fix("Edit %s by hand.", path)
	}
	if err := maybe.WriteFile(path, data, 0o600); err != nil {
		return fault.New(fault.Unavailable, "cannot save the setting: %w", err).Fix("Make %s writable.", path)
	}
	return nil
}

func noVariables(string) string { return "" }

// typedValue checks a setting on its own, and returns it as the file holds it.
func typedValue(key, value string) (any, error) {
	unknown := fault.New(fault.Invalid, "there is no setting %q", key).Fix("`reins config show` lists the keys.")
	if key == "version" || slices.Contains(strings.Split(key, "."), "") {
		return nil, unknown
	}
	c, err := build("config set", splice(nil, strings.Split(key, "."), value), noVariables, nil)
	if err != nil {
		return nil, err
	}
	for _, s := range c.Settings() {
		if !strings.EqualFold(s.Key, key) {
			continue
		}
		if _, ok := s.field.Interface().(time.Duration); ok {
			return value, nil
		}
		return s.field.Interface(), nil
	}
	return nil, unknown
}

// splice sets a key in a valid TOML document: where it already stands, else at
// the top of its table, else in a new table at the end.
func splice(data []byte, key []string, value any) []byte {
	parent := key[:len(key)-1]
	insertAt := -1
	if len(parent) == 0 {
		insertAt = 0
	}
	var p unstable.Parser
	var current []string
	for p.Reset(data); p.NextExpression(); {
		node := p.Expression()
		path, end := tomlfile.KeyOf(node)
		if node.Kind != unstable.KeyValue {
			if current = path; slices.EqualFunc(current, parent, strings.EqualFold) {
				insertAt = end + bytes.IndexByte(append(slices.Clip(data[end:]), '\n'), '\n') + 1
			}
		} else if slices.EqualFunc(slices.Concat(current, path), key, strings.EqualFold) {
			from, to := node.Raw.Offset, node.Raw.Offset+node.Raw.Length
			return slices.Concat(data[:from], []byte(assignment(path, value)), data[to:])
		}
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	line := assignment(key[len(parent):], value) + "\n"
	if insertAt < 0 {
		return fmt.Appendf(data, "\n[%s]\n%s", dotted(parent), line)
	}
	return slices.Concat(data[:insertAt], []byte(line), data[insertAt:])
}

func assignment(key []string, value any) string {
	return dotted(key) + strings.TrimPrefix(encode("v", value), "v")
}

func dotted(key []string) string {
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = strings.TrimSuffix(encode(part, 0), " = 0")
	}
	return strings.Join(parts, ".")
}

func encode(name string, value any) string {
	line, _ := toml.Marshal(table{name: value}) // every type that a setting has encodes
	return strings.TrimSpace(string(line))
}
