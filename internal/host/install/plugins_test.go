package install

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reins/reins/fault"
)

const (
	hermesFile   = ".hermes/config.yaml"
	openClawFile = ".openclaw/openclaw.json"
)

func TestHostSettingsComeBack(t *testing.T) {
	newMachine(t, nil).roundTrip(hermes)
	for _, text := range []string{
		"", "\n", "# only a comment", "model: x", "\ufeffmodel: x\r\nmemory: # c\r\n    # why\r\n    limit: 3\r\n", "memory:", "memory:\nmodel: x\n",
		"memory:\n  provider: ''\n", "memory:\n  provider:\n  a: 1\n", "memory:\n  provider:   honcho # mine\n", "memory:\n  provider: # none\n",
		"memory: {}\n", "memory: {é: 1, provider: mem0}\n", `{"model":"x"}`, `{"memory":{"provider":"x"}}`, "---\nmodel:\n  provider: reins\n",
	} {
		newMachine(t, map[string]string{hermesFile: text}).roundTrip(hermes)
	}
	newMachine(t, nil).roundTrip(openClaw)
	for _, text := range []string{
		"", "{}", `{"plugins":{"allow":[],"entries":{}}}`, `{"plugins":{"allow":["a"],"slots":{"memory":"none"},"entries":{"reins":{"enabled":false}}}}`,
		"// it's mine\n{\n  a: 'say \"hi\" // x', n: +.5, h: 0xF, e: '',\n  plugins: {\n    allow: ['a',], /* \" */\n    slots: { memory: 'lancedb' }, // why\n  },\n}\n",
	} {
		newMachine(t, map[string]string{openClawFile: text}).roundTrip(openClaw)
	}
}

func TestUninstallKeepsLaterHermesSettings(t *testing.T) {
	for edited, want := range map[string]string{
		"a: 1\nmemory:\n  provider: reins\n  limit: 3\n": "a: 1\nmemory:\n  limit: 3\n",
		"memory:\n    provider: reins\n":                 "memory:\n    provider: \"\"\n",
		"memory:\n  provider: honcho\n":                  "memory:\n  provider: honcho\n",
	} {
		m := newMachine(t, map[string]string{hermesFile: "a: 1\n"})
		m.do(m.Install, hermes)
		m.write(hermesFile, edited)
		if m.do(m.Uninstall, hermes); m.read(hermesFile) != want {
			t.Errorf("%q became %q", edited, m.read(hermesFile))
		}
	}
}

func TestUnfitHostSettingsChangeNothing(t *testing.T) {
	for _, c := range [][3]string{
		{hermes, hermesFile, "a: [1"}, {hermes, hermesFile, "- a"}, {hermes, hermesFile, "memory: off"}, {hermes, hermesFile, "a: &m {b: 1}\nmemory: *m\n"},
		{openClaw, openClawFile, "{a:"}, {openClaw, openClawFile, "{plugins: {enabled: false}}"}, {openClaw, openClawFile, "{plugins: {deny: ['reins']}}"},
	} {
		m := newMachine(t, map[string]string{c[1]: c[2]})
		before := m.tree()
		if _, err := m.Install(m.target(c[0]), m.opts); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q: %v", c[2], err)
		}
		m.expect(before)
	}
}

func TestAnOutdatedPluginIsNoticed(t *testing.T) {
	for client, source := range map[string]string{hermes: ".hermes/plugins/reins/__init__.py", openClaw: ".openclaw/extensions/reins/index.ts"} {
		m := newMachine(t, nil)
		if has, err := m.HasPlugin(m.target(client), m.opts.Program); has || err != nil {
			t.Errorf("%s, before an install: %v, %v", client, has, err)
		}
		m.do(m.Install, client)
		if has, err := m.HasPlugin(m.target(client), m.opts.Program); !has || err != nil || !strings.Contains(m.read(source), m.opts.Program) {
			t.Errorf("%s, after an install: %v, %v", client, has, err)
		}
		if _, err := m.HasPlugin(m.target(client), "/moved/reins"); !fault.Is(err, fault.Conflict) {
			t.Errorf("%s, after a move: %v", client, err)
		}
	}
}

func FuzzHostSettings(f *testing.F) {
	for _, seed := range []string{
		"model: x\r\nmemory: # c\r\n    limit: 3\r\n", "memory:\n  provider: 'honcho' # mine\n", "memory: {é: 1, provider: mem0}\n", `{"memory":{}}`,
		"// it's mine\n{a: 'say \"hi\" // x', n: +.5, plugins: {allow: ['a',], /* \" */ slots: {memory: 'lancedb'}}}", `{"plugins":{"entries":{}}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.TrimSpace(text) == "" || !utf8.ValidString(text) || strings.Contains(text, serverName) {
			return // a blank or foreign file is no part's business, and one that names Reins loses that
		}
		for _, e := range []part{hermesConfig{}, openClawConfig{}} {
			var m memo
			installed, err := e.put([]byte(text), &m)
			if err != nil {
				continue
			}
			if after, err := e.take(installed, &m); err != nil || string(after) != text {
				t.Errorf("%T made it %q, and then %q, %v", e, installed, after, err)
			}
		}
	})
}
