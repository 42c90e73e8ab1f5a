package receipt

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/crypto/ssh"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/text"
)

// A Signer is an Ed25519 public key with the name that a verifier knows it by.
type Signer struct {
	Name string `json:"name"`
	Key  string `json:"key"`    // in OpenSSH's form: ssh-ed25519 AAAA…
	ID   string `json:"key_id"` // as `ssh-keygen -l` prints it

	public ed25519.PublicKey
}

func newSigner(name string, public ed25519.PublicKey) Signer {
	key, _ := ssh.NewPublicKey(public) // fails only for a key of the wrong length
	return Signer{name, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), ssh.FingerprintSHA256(key), public}
}

// ParseSigners reads public keys in OpenSSH's form, one to a line, or as the
// [[signer]] tables of a policy. A key is called name, or else by its comment, or
// else by its ID.
func ParseSigners(name, keys string) ([]Signer, error) {
	var tables struct{ Signer []struct{ Name, Key string } }
	if toml.Unmarshal([]byte(keys), &tables) == nil {
		var lines []string
		for _, s := range tables.Signer {
			lines = append(lines, s.Key+" "+text.Line(s.Name, 200))
		}
		keys = strings.Join(lines, "\n")
	}
	var signers []Signer
	for line := range strings.Lines(keys) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, comment, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil || key.Type() != ssh.KeyAlgoED25519 {
			signers = nil
			break
		}
		s := newSigner(name, key.(ssh.CryptoPublicKey).CryptoPublicKey().(ed25519.PublicKey))
		s.Name = cmp.Or(name, comment, s.ID)
		signers = append(signers, s)
	}
	if len(signers) == 0 { // the text is not quoted, in case it is a private key
		return nil, fault.New(BadKey, "not an Ed25519 public key").Fix("Use what `reins receipt key` prints, or a line that begins with ssh-ed25519.")
	}
	return signers, nil
}

// KeyID implements [dsse.Verifier].
func (s Signer) KeyID() (string, error) { return s.ID, nil }

// Public implements [dsse.Verifier].
func (s Signer) Public() crypto.PublicKey { return s.public }

// Verify implements [dsse.Verifier].
func (s Signer) Verify(_ context.Context, data, signature []byte) error {
	return ed25519.VerifyWithOptions(s.public, data, signature, &ed25519.Options{})
}

// A Key signs receipts. Its private half is in no JSON encoding of it.
type Key struct {
	Signer
	private ed25519.PrivateKey
}

// Sign implements [dsse.Signer].
func (k Key) Sign(_ context.Context, data []byte) ([]byte, error) {
	return ed25519.Sign(k.private, data), nil
}

// ParseKey reads an Ed25519 private key with no passphrase, in OpenSSH's form
// or PKCS #8. source says where it came from.
func ParseKey(source, encoded string) (Key, error) {
	// Secret stores and .env files often keep a line break as a backslash and an n.
	raw, err := ssh.ParseRawPrivateKey([]byte(strings.TrimSpace(strings.ReplaceAll(encoded, `\n`, "\n"))))
	if pointer, ok := raw.(*ed25519.PrivateKey); ok {
		raw = *pointer
	}
	private, ok := raw.(ed25519.PrivateKey)
	if err != nil || !ok {
		return Key{}, fault.New(BadKey, "%s is not an Ed25519 private key without a passphrase", source).
			Fix("Replace it with one from `ssh-keygen -t ed25519 -N '' -f FILE`, BEGIN and END lines included.")
	}
	return Key{newSigner("", private.Public().(ed25519.PublicKey)), private}, nil
}

// ReadKey reads the key at path. The error is [fs.ErrNotExist] if there is none.
func ReadKey(path string) (Key, error) {
	data, err := text.ReadFile(path)
	if err != nil {
		return Key{}, fault.New(BadKey, "cannot read the signing key: %w", err).Fix("Make the file readable by you alone.")
	}
	return ParseKey(path, string(data))
}

// EnsureKey reads the key at path, making one if there is none. Of several
// processes that make one at once, all end up with the same.
func EnsureKey(path string) (Key, error) {
	if key, err := ReadKey(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := createKey(path); err != nil {
		return Key{}, fault.New(fault.Unavailable, "cannot save a signing key: %w", err).Fix("Check that REINS_HOME is writable.")
	}
	return ReadKey(path)
}

func createKey(path string) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	_, err = disk.CreateOnce(path, pem.EncodeToMemory(block))
	return err
}
