package fuzz

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/claude"
	"github.com/reins/reins/internal/adapter/codex"
	"github.com/reins/reins/internal/adapter/stream"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/engine/eval"
	"github.com/reins/reins/internal/engine/eval/suite"
	"github.com/reins/reins/internal/engine/panel"
	"github.com/reins/reins/internal/engine/price"
	"github.com/reins/reins/internal/engine/retain"
	"github.com/reins/reins/internal/govern/binding"
	"github.com/reins/reins/internal/govern/delivery"
	"github.com/reins/reins/internal/govern/receipt"
	"github.com/reins/reins/internal/govern/scaffold"
	"github.com/reins/reins/internal/host/backup"
	"github.com/reins/reins/internal/host/install"
	"github.com/reins/reins/internal/host/llm"
	"github.com/reins/reins/internal/host/sandbox"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/host/vault"
	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/remember/anchor"
	"github.com/reins/reins/internal/remember/dates"
	"github.com/reins/reins/internal/remember/record"
)

func fuzzText(f *testing.F, test func(*testing.T, string), seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(test)
}

// accepted reports whether there is no error, and requires any to have a code.
func accepted(t *testing.T, err error) bool {
	t.Helper()
	if fault.Is(err, fault.Internal) {
		t.Fatalf("a refusal has no code: %v", err)
	}
	return err == nil
}

func saved(t *testing.T, name, text string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func FuzzSettings(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		c, err := config.Load(filepath.Dir(saved(t, "config.toml", text)), func(string) string { return "" }, "codex")
		if accepted(t, err) && (c.Run.Retries < 0 || c.Retention.WorkDays < 0 || c.Run.Timeout < 0) {
			t.Errorf("a negative setting was accepted: %+v", c)
		}
	}, "version = 1\n[run]\nretries = 2\ntimeout = '5m'\nallowlist = ['codex']\n[harness.codex]\nbase_url = 'http://a,b/c'\n[mcp.x]\ncommand = 'y'\nenv = {A = 'b'}\n")
}

func FuzzPrices(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		if table, err := price.Load(saved(t, "prices.toml", text)); accepted(t, err) {
			if usd, _ := table.Cost("m", harness.Usage{InputTokens: 1, OutputTokens: 1}, time.Unix(1e9, 0)); !(usd >= 0) {
				t.Errorf("a call costs %v", usd)
			}
		}
	}, "version = 1\ndate = 2026-12-01\n[models]\nm = { input = 1.6, output = 8, cache_read = 0.08 }\n", "[models]\nm = { input = nan, output = 1 }",
		"[models]\nm = { input = 1, output = 4, off_peak = 0.5, peak = ['Mon-Fri 08:00-18:00', '22:00-02:00'] }")
}

func FuzzPanel(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		b := panel.Brief{}
		if accepted(t, b.Read("p.toml", strings.NewReader(text), func(string) error { return nil })) {
			_, err := b.Spec()
			accepted(t, err)
		}
	}, "version = 1\n[[member]]\nname = 'a'\nharness = 'codex:m'\n[[member]]\nharness = 'pi'\nreserve = true\n[[criterion]]\nid = 'x'\n")
}

func FuzzReceipt(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		_, err := receipt.ParseKey("key", text)
		accepted(t, err)
		_, err = receipt.ParseSigners("signers", text)
		accepted(t, err)
		if _, _, err := receipt.Verify(t.Context(), strings.NewReader(text), nil); accepted(t, err) {
			t.Error("a receipt is valid with no signer")
		}
	}, `{"payloadType":"application/vnd.in-toto+json","payload":"e30=","signatures":[{"keyid":"k","sig":"AAAA"}]}`, "# me\n-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n")
}

func FuzzBackup(f *testing.F) {
	var archive bytes.Buffer
	w, err := backup.NewWriter(&archive, backup.Manifest{Holds: map[string]int{"runs": 3}})
	if err != nil || w.Add(f.Context(), "state/doc", "doc.go") != nil || w.Close() != nil {
		f.Fatal("no archive was written")
	}
	fuzzText(f, func(t *testing.T, data string) {
		if m, err := backup.Unpack(t.Context(), "file", strings.NewReader(data), ""); accepted(t, err) && !reflect.DeepEqual(m.Holds, w.Manifest.Holds) {
			t.Errorf("an altered archive was accepted: %+v", m)
		}
	}, archive.String())
}

// The archive is compressed here, or gzip's checksum would refuse every changed one.
func FuzzBackupEntries(f *testing.F) {
	var archive bytes.Buffer
	w, err := backup.NewWriter(&archive, backup.Manifest{})
	if err != nil || w.Add(f.Context(), "state/doc", "doc.go") != nil || w.Close() != nil {
		f.Fatal("no archive was written")
	}
	r, _ := gzip.NewReader(&archive)
	entries, _ := io.ReadAll(r)
	fuzzText(f, func(t *testing.T, data string) {
		var packed bytes.Buffer
		z, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		if _, err := z.Write([]byte(data)); err != nil || z.Close() != nil {
			t.Fatal(err)
		}
		top := t.TempDir()
		_, err := backup.Unpack(t.Context(), "file", &packed, filepath.Join(top, "home"))
		accepted(t, err)
		if found, _ := os.ReadDir(top); len(found) > 1 || len(found) == 1 && found[0].Name() != "home" {
			t.Errorf("it wrote outside the home: %v", found)
		}
	}, string(entries))
}

func FuzzCorpus(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		_, err := eval.Load(saved(t, "corpus.yaml", text))
		accepted(t, err)
	}, "version: reins-recall-corpus/v1\nrecords_root: .\ncases:\n  - {id: find, surface: search, query: migration, k: 3, relevant_ids: [locks]}\n")
}

func FuzzBaselineAndBindings(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		path := saved(t, "file.json", text)
		_, err := suite.LoadBaseline(path)
		accepted(t, err)
		_, err = binding.Load(path)
		accepted(t, err)
	}, `{"version":1,"suite":"s","arms":[{"name":"a"}]}`, `{"version":1,"bindings":[{"checkout":"/a","control":"/b"}]}`)
}

func FuzzImportedRules(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		found, err := admit.ReadHarnessMemory("memory.json", text)
		accepted(t, err)
		if _, err := json.Marshal(append(found, admit.ReadRules("AGENTS.md", text)...)); err != nil {
			t.Errorf("a proposal cannot be stored: %v", err)
		}
	}, "---\nglobs: [a/*]\n---\n# Tests\n- Never skip one.\n  It hides bugs.\n```sh\nmake\n```\n1. Use tabs\n", `{"v":1,"table":"atoms","data":{"id":"a","assertion":"x","occurred_at":"0000-01-01T00:00:00+01:00"}}`)
}

func FuzzSealed(f *testing.F) {
	v, err := vault.Open(filepath.Join(f.TempDir(), "key"))
	if err != nil {
		f.Fatal(err)
	}
	fuzzText(f, func(t *testing.T, sealed string) {
		if value, err := v.Unseal("label", []byte(sealed)); err == nil && string(value) != "value" {
			t.Errorf("%q was never sealed", value)
		}
	}, string(v.Seal("label", []byte("value"))), "")
}

func FuzzCalendar(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		now := time.Unix(1e9, 0)
		if c, _, err := retain.Note(saved(t, "days", text), now); accepted(t, err) && now.Sub(c.Ago(2)) < 48*time.Hour {
			t.Errorf("two days ago was %s", c.Ago(2))
		}
	}, `{"version":1,"days":[999999000,999999001,999999002,2000000000]}`)
}

func FuzzRemote(f *testing.F) {
	fuzzText(f, func(t *testing.T, address string) {
		_, err := delivery.ParseRemote(address, "")
		accepted(t, err)
	}, "git@github.com:owner/name.git", "https://codeup.aliyun.com/org/group/name.git", "ssh://git@example.com:22/a/b")
}

func FuzzHosts(f *testing.F) {
	fuzzText(f, func(t *testing.T, entry string) { accepted(t, sandbox.CheckHosts([]string{entry})) }, "*.example.com", "example.com:8080", "[::1]:80")
}

func FuzzAnswerToSchema(f *testing.F) {
	schema, err := llm.ParseSchema(json.RawMessage(`{"type":"object","required":["a"]}`))
	if err != nil {
		f.Fatal(err)
	}
	fuzzText(f, func(t *testing.T, answer string) {
		if found, err := schema.Check(answer); err == nil && !json.Valid([]byte(found)) {
			t.Errorf("%q was taken for JSON", found)
		}
	}, "Here:\n```json\n{\"a\": 1}\n```", `{"a":[1]}`)
}

func FuzzCitation(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		if a, err := anchor.Parse(text); err == nil {
			if again, err := anchor.Parse(anchor.Format(a)); err != nil || again != a {
				t.Errorf("%+v reads back as %+v: %v", a, again, err)
			}
		}
	}, "a/b.go:3-9@abc", "c:d:7")
}

func FuzzDates(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		now, words := time.Unix(1e9, 0), strings.Fields(text)
		_, _ = record.ParseExpiry(text, now) // it must only return
		if at, err := record.ParseTime(text); err == nil {
			if _, err := at.MarshalJSON(); err != nil {
				t.Errorf("a time that was accepted cannot be stored: %v", err)
			}
		}
		for _, s := range dates.Find(words, dates.DayOf(now)) {
			if s.First > s.Last || s.From >= s.To || s.To > len(words) {
				t.Errorf("found %+v", s)
			}
		}
	}, "2027-06-30T10:00:00+02:00", "9999-12-31T23:00:00-05:00", "30d", "on 3 march 2024 and two weeks ago", "last tuesday")
}

func FuzzDuration(f *testing.F) {
	fuzzText(f, func(t *testing.T, typed string) {
		if d, err := text.Duration(typed); err == nil {
			if again, err := text.Duration(d.String()); err != nil || again != d || d < 0 && !strings.Contains(typed, "-") {
				t.Errorf("it is %s, which reads back as %s: %v", d, again, err)
			}
		}
	}, "1h 30m", "7.5d", "90", "106752d")
}

func FuzzSessionLog(f *testing.F) {
	fuzzText(f, func(t *testing.T, lines string) {
		for _, format := range []stream.LogFormat{claude.Logs(), codex.Logs()} {
			read := format.Open(&stream.Log{Commands: map[string]bool{}})
			for line := range strings.Lines(lines) {
				if !gjson.Valid(line) {
					continue
				}
				if _, err := json.Marshal(read(gjson.Parse(line))); err != nil {
					t.Errorf("an entry cannot be stored: %v", err)
				}
			}
		}
	}, `{"type":"assistant","sessionId":"s","uuid":"u","timestamp":"2026-01-02T03:04:05Z","message":{"id":"m","usage":{"input_tokens":1},"content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}`,
		`{"type":"session_meta","payload":{"id":"s","cwd":"/a"}}`+"\n"+`{"type":"response_item","payload":{"type":"function_call_output","call_id":"c","output":"Exit code: 1"}}`)
}

func FuzzBuildFiles(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		tree := fstest.MapFS{}
		for name := range strings.FieldsSeq("go.mod package.json pyproject.toml setup.cfg tox.ini Cargo.toml pom.xml Makefile .github/workflows/ci.yml") {
			tree[name] = &fstest.MapFile{Data: []byte(text)}
		}
		for _, found := range scaffold.Discover(tree, slices.Sorted(maps.Keys(tree))) {
			if found.Source == "" {
				t.Errorf("%+v comes from no file", found)
			}
		}
	}, "test: lint\n\tgo test ./...\n", `{"scripts":{"test":"jest"},"workspaces":["a/*"]}`, "[tool.pytest.ini_options]\n", "jobs:\n  t:\n    steps:\n      - run: make test\n")
}

func FuzzVendorSettings(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		for client, name := range map[string]string{"claude-code": "settings.json", "codex": "config.toml", "opencode": "opencode.json"} {
			path := saved(t, name, text)
			dir := filepath.Dir(path)
			ledger, options := install.Ledger{Path: filepath.Join(dir, "installs")}, install.Options{Program: "/bin/reins"}
			target := install.Target{Client: client, Home: dir, Config: dir}
			if client == "opencode" {
				target = install.Target{Client: client, Project: dir}
			}
			if _, err := ledger.Install(target, options); err == nil {
				if _, err := ledger.Uninstall(target, options); err != nil {
					t.Fatal(err)
				}
			}
			if after, _ := os.ReadFile(path); string(after) != text && !strings.Contains(text, "reins") {
				t.Errorf("%s is now %q", name, after)
			}
		}
	}, "{\n  \"hooks\": {\"Stop\": []}, \"mcp\": {} // mine\n}\n", "{\"hooks\":{}}", "model = 'm'\n\n[mcp_servers.other]\ncommand = 'x' # mine\n")
}
