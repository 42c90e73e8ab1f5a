package rule

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/shell"
	"github.com/reins/reins/internal/host/text"
)

// Guard asks before an agent takes a decision about Reins that is a person's to
// take. It holds in every project, and no rule can allow what it asks about.
func (e Effect) Guard() Ruling {
	act := e.personsAct()
	if act == "" {
		return Ruling{}
	}
	return Ruling{Ask, "Only a person may decide on " + act + "."}
}

func (e Effect) personsAct() string {
	if slices.Contains(e.script.Assigns, "REINS_TRUST") {
		return "trusting a policy"
	}
	hidden := e.script.Unread != ""
	for _, call := range e.script.Calls {
		if act := reserved(arguments(call)); act != "" {
			return "`reins " + text.Line(act, 60) + "`"
		}
		program := strings.TrimRight(call.Program(), "0123456789.")
		hidden = hidden || slices.Contains(strings.Fields("python node perl ruby php awk script expect tmux screen ssh"), program)
	}
	if hidden { // the words are all there is to go by
		words := strings.FieldsFunc(e.line, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`$\\,;()[]{}|&", r) })
		for i, word := range words {
			if filepath.Base(word) != "reins" {
				continue
			}
			if act := reserved(words[i+1 : min(i+9, len(words))]); act != "" {
				return "`reins " + text.Line(act, 60) + "`"
			}
		}
	}
	for _, path := range e.writes {
		if e.switches(path) {
			return "changing " + text.Line(path, 200)
		}
	}
	for _, path := range e.removes {
		if _, takesState := below(path, e.place.State); takesState || slices.Contains([]string{".claude", ".codex", policy.Dir}, filepath.Base(path)) ||
			strings.HasSuffix(filepath.ToSlash(path), "/"+policy.Dir+"/"+policy.File) { // whose rules would go with it
			return "removing " + text.Line(path, 200)
		}
	}
	return ""
}

// switches reports whether a file turns the hooks off, holds what a person has
// accepted, or is a record of the team's.
func (e Effect) switches(path string) bool {
	if rel, ok := below(e.place.State, path); ok && e.place.State != e.place.Root {
		return !strings.HasPrefix(rel, "work/")
	}
	return policy.Match([]string{"**/.claude/settings{,.local}.json", "**/.codex/{hooks.json,config.toml}", "**/" + policy.Dir + "/records"},
		strings.TrimPrefix(filepath.ToSlash(path), "/"))
}

// arguments returns what a call passes to reins, if it runs that.
func arguments(call shell.Call) []string {
	if strings.TrimSuffix(strings.ToLower(call.Program()), ".exe") == "reins" {
		return call.Args[1:]
	}
	if call.Program() == "go" && len(call.Args) > 2 && call.Args[1] == "run" && filepath.Base(call.Args[2]) == "reins" {
		return call.Args[3:]
	}
	return nil
}

// reserved names the part of a reins command line that only a person may run. A flag
// may come before its command, so the word after one is read as a value and as a word.
func reserved(args []string) string {
	return cmp.Or(reservedIf(args, func(flag string) bool { return flag == "--workspace" }),
		reservedIf(args, func(flag string) bool { return flag != "--json" && !strings.Contains(flag, "=") }))
}

func reservedIf(args []string, takesValue func(flag string) bool) string {
	var words, flags []string
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			words = append(words, args[i])
			continue
		}
		name, _, _ := strings.Cut(args[i], "=")
		if flags = append(flags, name); takesValue(args[i]) {
			i++
		}
	}
	line := " " + strings.ToLower(strings.ReplaceAll(strings.Join(args, " "), "=", " ")) + " "
	switch {
	case len(words) == 0, len(flags) == 1 && flags[0] == args[len(args)-1] && slices.Contains([]string{"--help", "-h"}, flags[0]):
		return ""
	case strings.Contains(words[0], shell.Unknown):
		return "…"
	case strings.Contains(line, " --to repo "), strings.Contains(line, " --to "+shell.Unknown):
		return words[0] + " --to repo"
	}
	for _, flag := range flags {
		if slices.Contains(strings.Fields("--approve-as --approver --accept --approve --fix"), flag) {
			return words[0] + " " + flag
		}
	}
	if slices.Contains(strings.Fields("approve reject chat accept trust init pause resume hook install uninstall apply undo discard delete migrate archive backup restore serve worker ui token"), words[0]) {
		return words[0]
	}
	command := strings.Join(words[:min(2, len(words))], " ")
	switch command {
	case "agents create", "agents delete", "agents trust", "agents grant", "agents revoke", "connections add", "connections login", "connections remove",
		"config set", "policy ready", "task cancel", "task detach", "task resume", "workflow resume", "workflow delete",
		"memory edit", "memory supersede", "memory confirm", "memory forget", "memory feedback", "memory gc",
		"conversations forget", "embeddings setup":
		return command
	case "memory review", "memory entity", "memory tree":
		if len(words) > 2 && slices.Contains(strings.Fields("accept keep promote reject alias merge edit move"), words[2]) {
			return command + " " + words[2]
		}
	case "memory summary":
		if len(words) > 3 {
			return command
		}
	case "task revise":
		if slices.ContainsFunc(flags, func(f string) bool { return !slices.Contains([]string{"--json", "--workspace", "--reason"}, f) }) {
			return command
		}
	}
	if (words[0] == "bind" || words[0] == "deliver") && command != "bind list" && command != "deliver workflow" {
		return words[0]
	}
	return ""
}
