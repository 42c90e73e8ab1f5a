package access

import (
	"context"
	"errors"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/scope"
)

// KeyReused is the code of an idempotency key that came before with another request.
const KeyReused fault.Code = "idempotency_key_reused"

const keyLife = 24 * time.Hour

// Once calls start unless a request with the same key already has, and returns the
// ID of what was started. The key is claimed first, so a crash can leave it with
// nothing to show, but never with two starts.
func Once(ctx context.Context, s Store, sc scope.Scope, c Claim, now time.Time, start func() (string, error)) (id string, err error) {
	held, fresh, err := s.ClaimKey(ctx, sc, c, now, now.Add(-keyLife))
	switch {
	case err != nil:
		return "", err
	case fresh:
		c.Started, err = start()
		// A caller that has hung up is the one that will try again.
		return c.Started, errors.Join(err, s.SettleKey(context.WithoutCancel(ctx), sc, c))
	case held.Digest != c.Digest:
		return "", fault.New(KeyReused, "the idempotency key was used for another request").Fix("Use a new key for each request.")
	case held.Started == "":
		return "", fault.New(fault.Conflict, "the first request with this idempotency key has not finished").
			Fix("Try again shortly. If the server was killed meanwhile, list what it started before you use a new key.")
	}
	return held.Started, nil
}
