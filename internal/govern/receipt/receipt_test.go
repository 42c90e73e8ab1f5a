package receipt

import (
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/policy"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newKey(t *testing.T) Key { return must(EnsureKey(filepath.Join(t.TempDir(), "key"))) }

func passed() check.Result {
	return check.Result{
		ID: "check", OK: true, Fingerprint: strings.Repeat("a", 64), Started: strings.Repeat("b", 64), PolicyDigest: "policy",
		Origin:   check.Origin{Checkout: "/private/path", RunID: "run", Harness: "codex", Model: "model"},
		Commands: []check.Outcome{{ID: "test", Run: "make test", Status: check.Passed, Output: "private log", LogDigest: "log"}},
		Findings: []check.Finding{{Code: "test_skipped", File: "a_test.go", Line: 3, AcceptedBy: "reviewer"}},
	}
}

func TestSealBindsTheResult(t *testing.T) {
	key, result := newKey(t), passed()
	r := must(Seal(t.Context(), key, "v1", result))
	s, signer, err := Verify(t.Context(), bytes.NewReader(r.Envelope), []Signer{newKey(t).Signer, key.Signer})
	if err != nil || signer.ID != key.ID {
		t.Fatalf("signed by %v: %v", signer, err)
	}
	p := s.Predicate
	got := fmt.Sprint(p.ReceiptID == r.ID, p.PolicyDigest, p.RunID, p.Harness, p.Model, p.Commands[0].LogDigest, p.Findings[0].AcceptedBy, p.Verdict)
	if want := fmt.Sprint(true, "policy", "run", "codex", "model", "log", "reviewer", "verified, with test_skipped accepted by reviewer"); got != want {
		t.Errorf("the statement says %s", got)
	}
	if !s.Covers(result.Fingerprint) || !s.Covers(result.Started) || s.Covers(strings.Repeat("c", 64)) {
		t.Errorf("subjects = %v", s.Subject)
	}
	if payload := must(json.Marshal(s)); bytes.Contains(payload, []byte("private")) {
		t.Errorf("a log or a local path was sealed: %s", payload)
	}
	result.OK = false
	if _, err := Seal(t.Context(), key, "v1", result); err == nil {
		t.Error("a failed check was sealed")
	}
}

func TestOneAlteredByteFails(t *testing.T) {
	key := newKey(t)
	envelope := must(Seal(t.Context(), key, "v1", passed())).Envelope
	fails := func(altered []byte) {
		t.Helper()
		if _, _, err := Verify(t.Context(), bytes.NewReader(altered), []Signer{key.Signer}); err == nil {
			t.Fatalf("this verifies:\n%s\nThe original:\n%s", altered, envelope)
		}
	}
	for i, b := range envelope {
		others := []byte{b ^ 1, b ^ 0x20}
		if b == '=' || i+1 < len(envelope) && envelope[i+1] == '=' { // base64 has bits to spare here
			for other := range 256 {
				others = append(others, byte(other))
			}
		}
		for _, other := range others {
			if other != b {
				fails(slices.Concat(envelope[:i], []byte{other}, envelope[i+1:]))
			}
		}
		fails(slices.Concat(envelope[:i], envelope[i+1:]))
	}
	fails(append(slices.Clone(envelope), 'x'))
}

func TestEnvelopeSurvivesBeingSaved(t *testing.T) {
	key := newKey(t)
	var fields map[string]any
	if err := json.Unmarshal(must(Seal(t.Context(), key, "v1", passed())).Envelope, &fields); err != nil {
		t.Fatal(err)
	}
	pretty := string(must(json.MarshalIndent(fields, "", "  ")))
	utf16 := "\xff\xfe" + strings.Join(strings.Split(pretty, ""), "\x00") + "\x00"
	for _, saved := range []string{pretty, "\ufeff" + strings.ReplaceAll(pretty, "\n", "\r\n") + "\r\n\r\n", utf16} {
		if _, _, err := Verify(t.Context(), strings.NewReader(saved), []Signer{key.Signer}); err != nil {
			t.Errorf("%.20q: %v", saved, err)
		}
	}
}

func TestVerifyRefuses(t *testing.T) {
	key, forger := newKey(t), newKey(t)
	statement := string(must(json.Marshal(newStatement("id", "v1", passed()))))
	signed := func(k Key, payload string) string { return string(must(k.envelop(t.Context(), []byte(payload)))) }
	for name, c := range map[string]struct {
		envelope string
		code     fault.Code
	}{
		"empty":         {"", Invalid},
		"bare":          {statement, Invalid},
		"unsigned":      {`{"payloadType":"` + payloadType + `","payload":"e30=","signatures":[]}`, Invalid},
		"unknown key":   {signed(forger, statement), UnknownSigner},
		"borrowed name": {strings.Replace(signed(forger, statement), forger.ID, key.ID, 1), Invalid},
		"other kind":    {signed(key, strings.Replace(statement, predicateType, "https://example.com/other", 1)), Invalid},
		"newer format":  {signed(key, strings.Replace(statement, predicateType, predicateBase+"v2", 1)), fault.Unsupported},
		"endless":       {strings.Repeat(" ", MaxSize+1), fault.TooLarge},
	} {
		if _, _, err := Verify(t.Context(), strings.NewReader(c.envelope), []Signer{key.Signer}); !fault.Is(err, c.code) {
			t.Errorf("%s: %v, want %s", name, err, c.code)
		}
	}
}

func TestRacersShareOnePrivateKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "key")
	ids := make([]string, 8)
	var wg sync.WaitGroup
	for i := range ids {
		wg.Go(func() { ids[i] = must(EnsureKey(path)).ID })
	}
	wg.Wait()
	if mode := must(os.Stat(path)).Mode(); len(slices.Compact(ids)) != 1 || mode.Perm() != 0o600 {
		t.Errorf("keys %q, mode %v", ids, mode)
	}
}

func TestKeysAsPeopleKeepThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	key := must(EnsureKey(path))
	openSSH := string(must(os.ReadFile(path)))
	pkcs8 := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key.private))}))
	for _, encoded := range []string{pkcs8, " " + strings.TrimSpace(openSSH), strings.ReplaceAll(openSSH, "\n", "\r\n"), strings.ReplaceAll(openSSH, "\n", `\n`)} {
		if got, err := ParseKey("test", encoded); err != nil || got.ID != key.ID {
			t.Errorf("%.40q: %v", encoded, err)
		}
	}
	if _, err := ParseKey("test", key.Key); !fault.Is(err, BadKey) {
		t.Errorf("a public key as the private one: %v", err)
	}
	if listed := must(ParseSigners("", "[[signer]]\r\nname = \"ci\"\r\nkey = \""+key.Key+"\"\r\n")); len(listed) != 1 || listed[0].Name != "ci" || listed[0].ID != key.ID {
		t.Errorf("a policy's table reads as %+v", listed)
	}
	signers := must(ParseSigners("", "# team\r\n"+key.Key+" ci\r\n\r\n"+key.Key))
	if len(signers) != 2 || signers[0].Name != "ci" || signers[1].Name != key.ID {
		t.Errorf("signers = %v", signers)
	}
	for _, bad := range []string{"", openSSH, key.Key + "\n" + key.Key[:40]} {
		if _, err := ParseSigners("", bad); !fault.Is(err, BadKey) || strings.Contains(err.Error(), "PRIVATE") {
			t.Errorf("%.40q: %v", bad, err)
		}
	}
}

func TestRerunTakesGrantsOnlyFromTheSamePolicy(t *testing.T) {
	proof := newStatement("id", "v1", passed()).Predicate
	granted := policy.Command{ID: "test", Run: "make test", Grants: policy.Grants{Credentials: []string{"TOKEN"}}}
	for digest, want := range map[string]int{"policy": 1, "another": 0} {
		commands := must(proof.repeatable(&policy.Policy{Digest: digest, Commands: []policy.Command{granted}}))
		if got := len(commands[0].Credentials); got != want {
			t.Errorf("under %s: %d credentials, want %d", digest, got, want)
		}
	}
	proof.Commands[0].Run = "TOKEN=[REDACTED] make test"
	if _, err := proof.repeatable(nil); !fault.Is(err, RerunFailed) {
		t.Errorf("a redacted command: %v", err)
	}
}
