// Package vault encrypts the few values that must be stored exactly although
// they may hold a credential. Its key is a file beside the store, so a copy of
// the database alone reveals nothing.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/disk"
)

// The first byte of a sealed value is its format: 1 is AES-256-GCM.
const format = 1

// A Vault seals values under its first key, and opens them under any.
type Vault struct{ keys []cipher.AEAD }

// Open reads the key at path. If machines have a shared key, values are
// sealed under that, and the key at path only opens those from before.
func Open(path string, shared ...[]byte) (*Vault, error) {
	own, err := Key(path)
	if err != nil {
		return nil, err
	}
	v := &Vault{}
	for _, key := range append(slices.Clone(shared), own) {
		block, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		v.keys = append(v.keys, aead)
	}
	return v, nil
}

// Key returns the 32 random bytes at path, which it creates on first use.
func Key(path string) ([]byte, error) {
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key = make([]byte, 32)
		rand.Read(key)
		key, err = disk.CreateOnce(path, key)
	}
	if err == nil && len(key) != 32 {
		err = aes.KeySizeError(len(key))
	}
	if err != nil {
		return nil, fault.New(fault.Unavailable, "cannot use the key %s: %w", path, err).
			Fix("Restore the file, or remove it; without it, earlier runs can be read but not approved or retried.")
	}
	return key, nil
}

// Seal encrypts value so that it opens only under the same label.
func (v *Vault) Seal(label string, value []byte) []byte {
	return v.keys[0].Seal([]byte{format}, nil, value, []byte(label))
}

// Unseal returns what Seal was given, or fails if any byte was altered.
func (v *Vault) Unseal(label string, sealed []byte) ([]byte, error) {
	if len(sealed) == 0 || sealed[0] != format {
		return nil, errors.New("its format is unknown to this build")
	}
	for _, key := range v.keys {
		if value, err := key.Open(nil, nil, sealed[1:], []byte(label)); err == nil {
			return value, nil
		}
	}
	return nil, errors.New("it was altered, or sealed under another key")
}
