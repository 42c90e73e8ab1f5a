package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/frontmatter"
	"github.com/reins/reins/internal/host/text"
)

const (
	format       = 1
	maxFile      = 64 << 10
	maxDelegates = 16
)

// Markdown returns the file of a profile.
func (p Profile) Markdown() (string, error) {
	front, err := yaml.Marshal(struct {
		Version int `yaml:"version"`
		Profile `yaml:",inline"`
	}{format, p})
	return strings.TrimSpace("---\n"+string(front)+"---\n"+p.Instructions) + "\n", err
}

// parse reads the file of the agent with the given name.
func parse(name, path, data string) (Agent, error) {
	a := Agent{Name: name, Path: path, lines: map[string]int{}}
	a.Delegates, a.Tools, a.DenyTools, a.MCPServers, a.Connections = []string{}, []string{}, []string{}, []string{}, []string{}
	if len(data) > maxFile {
		return a, fault.New(fault.TooLarge, "%s is longer than 64 KiB", path).Fix("Move long material to a file that the instructions name.")
	}
	doc, flaw := frontmatter.Split(data, "version: 1")
	if flaw != nil {
		return a, a.invalid(flaw.Line, flaw.Cause).Fix("%s", flaw.Remedy)
	}
	if err := a.readFields(doc); err != nil {
		return a, err
	}
	a.Instructions, a.Memory = doc.Body, cmp.Or(a.Memory, harness.MemoryAll)
	if a.Model == "inherit" { // as Claude Code's own agent files put it
		a.Model = ""
	}
	switch delegates := len(a.Delegates); {
	case delegates > maxDelegates:
		return a, a.invalid(a.lines["delegates"], "there are too many delegates").Fix("Name at most %d.", maxDelegates)
	case delegates > 0 && a.Mode == Runtime:
		return a, a.invalid(a.lines["mode"], "an agent in runtime mode has no delegates").Fix(`Write "mode: delegate", or remove the delegates.`)
	case delegates == 0 && a.Mode == Delegate:
		return a, a.invalid(a.lines["mode"], "an agent in delegate mode needs delegates").Fix(`Name agents or harnesses, as in "delegates: [reviewer, codex]".`)
	case delegates > 0:
		a.Mode = Delegate
	default:
		a.Mode = Runtime
	}
	// The digest is of the meaning, so a checkout with other line endings is as trusted.
	meaning, err := json.Marshal(a.Profile)
	a.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "reins agent 1\n%s\n%s", name, meaning)))
	return a, err
}

func (a *Agent) invalid(line int, cause string) *fault.Error {
	return fault.New(fault.Invalid, "%s:%d: %s", a.Path, line, cause)
}

// A reader stores the value of one field, or says what the field takes.
type reader func(*yaml.Node) error

func (a *Agent) readers() map[string]reader {
	return map[string]reader{
		"name": scalar(func(name string) error {
			return expect(strings.EqualFold(name, a.Name), fmt.Sprintf("the name of its file, %q", a.Name))
		}),
		"description": verbatim(&a.Description), "model": verbatim(&a.Model), "verify": verbatim(&a.Verify),
		"harness": word(&a.Harness), "effort": word(&a.Effort),
		"mode":      word(&a.Mode, Runtime, Delegate),
		"memory":    word((*string)(&a.Memory), "all", "repo", "off"),
		"network":   word((*string)(&a.Network), "none", "restricted", "full"),
		"delegates": list(&a.Delegates), "deny_tools": list(&a.DenyTools),
		"mcp_servers": list(&a.MCPServers), "connections": list(&a.Connections),
		"tools": func(n *yaml.Node) error {
			if err := list(&a.Tools)(n); err != nil {
				return err
			}
			return expect(len(a.Tools) > 0, "at least one tool; leave it out to offer all")
		},
		"max_parallel": count(&a.MaxParallel), "max_steps": count(&a.MaxSteps),
		"write": scalar(func(s string) error {
			s = strings.ToLower(s)
			a.Write = new(s == "true" || s == "yes" || s == "on")
			return expect(*a.Write || s == "false" || s == "no" || s == "off", "true or false")
		}),
		"timeout": scalar(func(s string) (err error) {
			a.Timeout, err = text.Duration(s)
			return expect(err == nil && a.Timeout > 0, "a time, such as 90s, 10m or a number of seconds")
		}),
		"max_cost": scalar(func(s string) (err error) {
			a.MaxCost, err = strconv.ParseFloat(strings.TrimPrefix(s, "$"), 64)
			return expect(err == nil && a.MaxCost > 0 && !math.IsInf(a.MaxCost, 0), "an amount in dollars, such as 0.50")
		}),
	}
}

func (a *Agent) readFields(doc frontmatter.Document) error {
	readers := a.readers()
	names := append(slices.Sorted(maps.Keys(readers)), "version")
	// A newer file is reported as such, whichever of its fields comes first.
	for pair := range slices.Chunk(doc.Fields.Content, 2) {
		if version, _ := strconv.ParseFloat(pair[1].Value, 64); fold(pair[0].Value) == "version" && version != format {
			return a.invalid(doc.Offset+pair[0].Line, fmt.Sprintf("this build reads version %d, not %.40q", format, pair[1].Value)).
				Fix(`Upgrade Reins, or write "version: %d".`, format)
		}
	}
	for pair := range slices.Chunk(doc.Fields.Content, 2) {
		line := doc.Offset + pair[0].Line
		i := slices.IndexFunc(names, func(name string) bool { return fold(name) == fold(pair[0].Value) })
		if i < 0 { // a misspelt limit would limit nothing
			return a.invalid(line, fmt.Sprintf("there is no field %.60q", pair[0].Value)).Fix("The fields are: %s.", strings.Join(names, ", "))
		}
		name := names[i]
		if first := a.lines[name]; first > 0 {
			return a.invalid(line, fmt.Sprintf("%s was already given on line %d", name, first)).Fix("Remove one of them.")
		}
		a.lines[name] = line
		if read, value := readers[name], cmp.Or(pair[1].Alias, pair[1]); read != nil && value.Tag != "!!null" {
			if err := read(value); err != nil {
				return a.invalid(line, fmt.Sprintf("%s cannot be read", name)).Fix("It takes %s.", err)
			}
		}
	}
	return nil
}

// fold makes one name of max_steps, max-steps and maxSteps.
func fold(name string) string {
	return strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(name))
}

func expect(ok bool, what string) error {
	if ok {
		return nil
	}
	return errors.New(what)
}

func scalar(set func(string) error) reader {
	return func(n *yaml.Node) error {
		if n.Kind != yaml.ScalarNode {
			return errors.New("one value, in quotes if it holds a colon or a bracket")
		}
		return set(strings.TrimSpace(n.Value))
	}
}

func verbatim(into *string) reader {
	return scalar(func(s string) error { *into = s; return nil })
}

func word(into *string, choices ...string) reader {
	return scalar(func(s string) error {
		*into = strings.ToLower(s)
		return expect(len(choices) == 0 || slices.Contains(choices, *into), "one of: "+strings.Join(choices, ", "))
	})
}

func count(into *int) reader {
	return scalar(func(s string) (err error) {
		*into, err = strconv.Atoi(s)
		return expect(err == nil && *into > 0, "a whole number above 0")
	})
}

// list reads a YAML list, or one value with commas outside any parentheses.
func list(into *[]string) reader {
	return func(n *yaml.Node) error {
		items, depth := []string{}, 0
		switch n.Kind {
		case yaml.ScalarNode:
			items = strings.FieldsFunc(n.Value, func(r rune) bool {
				depth += strings.Count(string(r), "(") - strings.Count(string(r), ")")
				return r == ',' && depth == 0
			})
		case yaml.SequenceNode:
			if n.Decode(&items) == nil {
				break
			}
			fallthrough
		default:
			return errors.New("a list of names, such as [one, two]")
		}
		for _, item := range items {
			if item = strings.TrimSpace(item); item != "" && !slices.Contains(*into, item) {
				*into = append(*into, item)
			}
		}
		return nil
	}
}
