package install

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A hermesConfig makes Reins the memory.provider in Hermes' config.yaml.
type hermesConfig struct{}

const providerSetting = "memory.provider"

// A yamlFile is a config.yaml, with the nodes on the way to the provider. Those
// that it lacks are nil.
type yamlFile struct {
	text                              []byte
	root, memoryKey, memory, provider *yaml.Node
	chosen                            any    // the provider
	rest                              string // all other settings, for comparing
}

func parseYAML(text []byte) (f yamlFile, err error) {
	var doc yaml.Node
	var all object
	if err = yaml.Unmarshal(text, &doc); err == nil && len(doc.Content) > 0 {
		f.root, err = doc.Content[0], doc.Decode(&all)
	}
	f.text = text
	f.memoryKey, f.memory = yamlMember(f.root, "memory")
	_, f.provider = yamlMember(f.memory, "provider")
	memory, _ := all["memory"].(object)
	f.chosen = memory["provider"]
	delete(memory, "provider")
	delete(all, "memory")
	f.rest = fmt.Sprint(all, memory)
	return f, err
}

func yamlMember(in *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; in != nil && in.Kind == yaml.MappingNode && i < len(in.Content); i += 2 {
		if in.Content[i].Value == name {
			return in.Content[i], in.Content[i+1]
		}
	}
	return nil, nil
}

// offset finds a line and a column, both counted from 1.
func (f yamlFile) offset(line, column int) (at int) {
	for text := range bytes.Lines(f.text) {
		if line--; line == 0 {
			runes := bytes.Runes(text)
			return at + len(string(runes[:min(column-1, len(runes))]))
		}
		at += len(text)
	}
	return at
}

func (f yamlFile) splice(from, to int, with string) []byte {
	return slices.Concat(f.text[:from], []byte(with), f.text[to:])
}

// span finds the provider's value, with the spaces before it.
func (f yamlFile) span() (from, to int) {
	at := f.offset(f.provider.Line, f.provider.Column)
	value := regexp.MustCompile(`^(?:'[^']*'|"[^"]*"|[^\s,}#]*)`).Find(f.text[at:])
	return len(bytes.TrimRight(f.text[:at], " ")), at + len(value)
}

// insertion returns the text that adds the provider, and where it goes.
func (f yamlFile) insertion() (at int, added string) {
	inFlow := func(n *yaml.Node, member string) (int, string) {
		if len(n.Content) > 0 {
			member += ", "
		}
		return min(f.offset(n.Line, n.Column)+1, len(f.text)), member
	}
	newline := newlineOf(f.text)
	switch {
	case f.memory != nil && f.memory.Style&yaml.FlowStyle != 0:
		return inFlow(f.memory, `"provider": "reins"`)
	case f.memory != nil:
		indent := f.memoryKey.Column + 1
		if len(f.memory.Content) > 0 {
			indent = f.memory.Content[0].Column - 1
		}
		at, added = f.offset(f.memoryKey.Line+1, 1), strings.Repeat(" ", indent)+"provider: reins"+newline
	case f.root != nil && f.root.Style&yaml.FlowStyle != 0:
		return inFlow(f.root, `"memory": {"provider": "reins"}`)
	default:
		at, added = len(f.text), "memory:"+newline+"  provider: reins"+newline
	}
	if at > 0 && f.text[at-1] != '\n' {
		added = newline + added
	}
	return at, added
}

// first returns the first of some edited texts that says whether Reins is the
// provider as wanted, and in which no other setting has changed.
func (f yamlFile) first(reins bool, texts ...[]byte) ([]byte, error) {
	for _, text := range texts {
		if g, err := parseYAML(text); err == nil && g.rest == f.rest && (g.chosen == serverName) == reins {
			return text, nil
		}
	}
	return nil, errors.New("its " + providerSetting + " is written in a form that only you can change")
}

func (hermesConfig) put(text []byte, m *memo) ([]byte, error) {
	f, err := parseYAML(text)
	if err != nil || f.chosen == serverName {
		return text, err
	}
	if f.provider != nil {
		from, to := f.span()
		m.Wrote = ""
		m.noteWas(providerSetting, string(text[from:to]))
		return f.first(true, f.splice(from, to, ` "reins"`))
	}
	at, added := f.insertion()
	m.Was, m.Wrote = nil, added
	return f.first(true, f.splice(at, at, added))
}

func (hermesConfig) take(text []byte, m *memo) ([]byte, error) {
	f, err := parseYAML(text)
	if err != nil || f.chosen != serverName || f.provider == nil {
		return text, err
	}
	from, to := f.span()
	if was, replaced := m.Was[providerSetting]; replaced {
		return f.first(false, f.splice(from, to, was), f.splice(from, to, " "+was))
	}
	// The file may have been edited or laid out anew since.
	texts := [][]byte{bytes.Replace(text, []byte(m.Wrote), nil, 1)}
	if len(f.memory.Content) > 2 {
		texts = append(texts, f.splice(f.offset(f.provider.Line, 1), f.offset(f.provider.Line+1, 1), ""))
	}
	text, err = f.first(false, append(texts, f.splice(from, to, ` ""`))...)
	switch {
	case len(text) > 0:
		return text, nil
	case m.Blank != nil:
		return []byte{}, err
	}
	return nil, err
}
