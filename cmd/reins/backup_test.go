//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/internal/testenv/pgtest"
	"github.com/reins/reins/internal/testenv/storeserver"
)

func TestBackupOutlivesTheHome(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.ok("remember", "Invoices are rounded half to even.")
	run := r.ok(editing("echo new > work", "--isolate", "--verify", "true")...)
	r.ok("config", "set", "run.retries", "7")

	// The backup is made while another process writes.
	writer := r.command("ingest", r.transcript("s", 5000))
	r.check(writer.Start())
	made := r.ok("backup", "../backups/")
	r.check(writer.Wait())
	records := r.ok("memory", "list").Get("records.#.id")
	archive := made.Get("path").Str
	r.equal("what it holds", made.Get("[keys,holds.runs,holds.records]"), "[true,1,2]") // the run left a record too
	r.equal("its folder", filepath.Base(filepath.Dir(archive)), "backups")
	r.fails("not_found", "restore", filepath.Dir(archive))
	r.fails("conflict", "backup", archive)
	r.ok("backup", "--no-keys", "../bare")
	if names := r.sh("tar tzf ../bare"); strings.Contains(names, "key") || strings.Contains(names, "config.toml") {
		t.Errorf("a backup without keys has:\n%s", names)
	}

	r.check(os.RemoveAll(r.home))
	r.ok("remember", "Deploys happen on Tuesdays.")
	replaced := r.ok("restore", archive).Get("replaced").Str
	r.equal("records", r.ok("memory", "list").Get("records.#.id"), records)
	r.equal("messages", r.messages(), made.Get("holds.messages"))
	r.equal("the setting", strings.Contains(string(r.read(filepath.Join(r.home, "config.toml"))), "7"), true)
	r.ok("apply", "last")
	r.equal("the applied file", r.files()["work"], "new\n")
	r.write("../receipt", r.ok("receipt", "export", run.Get("run_id").Str).Raw)
	r.ok("receipt", "verify", "../receipt")

	r.home = replaced
	r.equal("what was replaced", r.ok("memory", "list").Get("records.0.text"), "Deploys happen on Tuesdays.")
}

func TestBackupOutlivesTheServers(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	for name, memory := range map[string]func(*testing.T) string{
		"PostgreSQL": func(*testing.T) string { return "" },
		"MongoDB":    func(t *testing.T) string { return storeserver.Mongo(t) + "/" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, mongo := newRig(t), memory(t)
			local := r.env
			use := func(database string) (to []string) {
				to = []string{server.Database(t)}
				if r.env = append(slices.Clip(local), "REINS_DATABASE_URL="+to[0]); mongo != "" {
					to, r.env = append(to, mongo+database), append(r.env, "REINS_MEMORY_URL="+mongo+database)
				}
				return to
			}
			use("lost")
			r.ok("remember", "Invoices are rounded half to even.")
			here := r.ok(editing("echo here > work", "--isolate", "--verify", "true")...).Get("run_id").Str
			stop := r.worker()
			sent := r.ok(editing("echo there > sent", "--isolate", "--worker", "any")...).Get("run_id").Str
			stop()
			r.ok("init", "--test-command", "true", "--yes")
			r.ok("task", "start", "round the invoices")
			answers := func() (all []string) {
				for _, args := range [][]string{{"memory", "list"}, {"runs"}, {"events", here}, {"diff", here}, {"diff", sent}, {"task", "list"}, {"receipt", "list"}, {"audit"}} {
					all = append(all, r.ok(args...).Raw)
				}
				return append(all, r.ok("recall", "rounding invoices").Get("results.#.id").Raw)
			}
			want := answers()

			writer := r.command("ingest", r.transcript("s", 300))
			r.check(writer.Start())
			made := r.ok("backup", "../archive")
			r.check(writer.Wait())
			r.equal("its runs", made.Get("holds.runs"), 2)
			holds := func() {
				for i, got := range answers() {
					r.equal("an answer", got, want[i])
				}
				r.equal("messages", r.messages(), made.Get("holds.messages").Int())
			}

			r.check(os.RemoveAll(r.home))
			r.env = local
			r.ok("restore", "../archive")
			holds()

			for _, url := range use("new") {
				r.ok("migrate", "--from", "local", "--to", url)
			}
			holds()
			r.ok("apply", here)
			r.ok("apply", sent)
			r.equal("the applied files", r.files()["work"]+r.files()["sent"], "here\nthere\n")
		})
	}
}

// worker starts one with a home of its own.
func (r *rig) worker() (stop func()) {
	cmd := r.program(r.bin, "worker", "--harness", "claude-code")
	cmd.Env = append(cmd.Env, "REINS_HOME="+r.TempDir())
	r.check(cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(os.Interrupt) // it may have failed
		r.check(cmd.Wait())
	})
	r.Cleanup(stop)
	return stop
}

func TestRestoreRefuses(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.ok("backup", "../good")
	r.ok("remember", "Invoices are rounded half to even.")
	good := r.read(filepath.Join(r.root, "good"))
	r.write("../cut", string(good[:len(good)-3]))
	r.write("../text", "not an archive")
	r.sh(`cd .. && mkdir x && cd x && tar xzf ../good && names=$(tar tzf ../good) &&
		echo >> state/ledger.db && tar czf ../altered $names &&
		echo '{"version":99}' > reins-backup.json && tar czf ../newer $names`)
	for name, code := range map[string]string{"cut": "invalid_input", "text": "invalid_input", "altered": "invalid_input", "newer": "unsupported", "absent": "not_found"} {
		r.fails(code, "restore", "../"+name)
	}

	r.sh("mkfifo ../begun ../go")
	live := r.command(editing("echo > ../begun; cat ../go")...)
	r.check(live.Start())
	r.read(filepath.Join(r.root, "begun"))
	refused := r.command("restore", "../good")
	_ = refused.Run() // it is judged once the agent is free
	r.sh("echo > ../go")
	r.check(live.Wait())
	r.result(refused, "conflict")
	r.equal("recalled", r.ok("recall", "invoices").Get("results.0.kind"), "record")
}

func TestDamagedStoresAreSalvaged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const messages = 1000
	r.ok("remember", "Invoices are rounded half to even.")
	r.ok(editing("echo new > work", "--isolate")...)
	r.ok("ingest", r.transcript("s", messages))
	all := r.messages()
	ledger, memory := r.read(r.state("ledger.db")), r.read(r.state("memory.db"))
	junk := func(n int) []byte { return bytes.Repeat([]byte("junk"), n/4) }
	for _, c := range []struct {
		name     string
		damage   func([]byte) []byte
		messages int // that survive, at least
	}{
		{"header", func(b []byte) []byte { copy(b, junk(100)); return b }, all},
		{"first page", func(b []byte) []byte { copy(b, junk(4096)); return b }, all},
		{"a page of rows", func(b []byte) []byte {
			copy(b[max(bytes.Index(b, []byte("Parcel 500 of")), 8192)&^4095:], junk(4096))
			return b
		}, all - 40},
		{"cut short", func(b []byte) []byte { return b[:len(b)-8192] }, 0},
		{"everything", func(b []byte) []byte { return junk(len(b)) }, 0},
	} {
		t.Log(c.name)
		damaged := map[string][]byte{"ledger.db": c.damage(bytes.Clone(ledger)), "memory.db": c.damage(bytes.Clone(memory))}
		for name, data := range damaged {
			r.check(os.WriteFile(r.state(name), data, 0o600))
		}
		if remedy := r.fails("store_unavailable", "doctor").Get("remediation").Str; !strings.Contains(remedy, "doctor --fix") {
			t.Errorf("the remedy is %q", remedy)
		}
		repairs := r.ok("doctor", "--fix").Get("repairs")
		for name, data := range damaged {
			kept := repairs.Get(fmt.Sprintf("#(name==%q).kept", strings.TrimSuffix(name, ".db"))).Str
			r.equal("the damaged file is kept", bytes.Equal(r.read(filepath.Join(kept, "state", name)), data), true)
		}
		if n := r.messages(); n < c.messages {
			t.Errorf("%d of %d messages were salvaged", n, all)
		}
		if c.messages > 0 {
			r.equal("recalled", r.ok("recall", "invoices").Get("results.0.kind"), "record")
			r.ok("diff", "last")
		}
		r.ok("remember", "Deploys happen on Tuesdays.")
	}
}

func TestANewerSchemaIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.ok("doctor")
	newer := map[string][]byte{}
	for _, name := range []string{"ledger.db", "memory.db"} {
		newer[name] = r.read(r.state(name))
		newer[name][63] = 99 // the last byte of user_version
		r.check(os.WriteFile(r.state(name), newer[name], 0o600))
	}
	for _, args := range [][]string{{"runs"}, {"remember", "Deploys happen on Tuesdays."}, {"doctor", "--fix"}, {"backup", ".."}, editing("true")} {
		r.equal("the remedy", strings.HasPrefix(r.fails("store_unavailable", args...).Get("remediation").Str, "Upgrade"), true)
	}
	for name, data := range newer {
		r.equal(name+" is unchanged", bytes.Equal(r.read(r.state(name)), data), true)
	}
}
