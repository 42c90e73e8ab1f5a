// Package s3 puts, gets and deletes objects on a server with Amazon S3's API. It
// uses the keys that it is given and looks for no others.
package s3

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"
	v4 "github.com/aws/smithy-go/aws-http-auth/v4"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/remember/tier"
)

// Keys sign requests. Token goes with temporary ones.
type Keys struct{ Access, Secret, Token string }

// A Bucket implements [tier.Bucket].
type Bucket struct {
	base   *url.URL
	region string
	keys   Keys
}

// Open returns the bucket, or the folder in it, at an address. It sends nothing.
func Open(address, region string, keys Keys) (*Bucket, error) {
	odd := func(c rune) bool { // each server has its own way to sign these
		return (c < 'a' || c > 'z') && (c < '0' || c > '9') && !strings.ContainsRune("/-_.", c)
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" ||
		strings.ContainsFunc(strings.ToLower(u.Path), odd) {
		return nil, fault.New(fault.Invalid, "archive.url is not the address of a bucket").
			Fix("Write it as https://HOST/BUCKET or https://HOST/BUCKET/FOLDER, with only letters, digits and - _ . in the names.")
	}
	if keys.Access == "" || keys.Secret == "" {
		return nil, fault.New(fault.Invalid, "the archive has no keys").Fix("Set archive.access_key and archive.secret_key.")
	}
	u.Path = cmp.Or(u.Path, "/")
	return &Bucket{u, region, keys}, nil
}

// Put implements [tier.Bucket].
func (b *Bucket) Put(ctx context.Context, key string, object []byte) error {
	_, err := b.do(ctx, http.MethodPut, key, object, 0)
	return err
}

// Get implements [tier.Bucket].
func (b *Bucket) Get(ctx context.Context, key string, limit int) ([]byte, error) {
	return b.do(ctx, http.MethodGet, key, nil, limit)
}

// Delete implements [tier.Bucket].
func (b *Bucket) Delete(ctx context.Context, key string) error {
	_, err := b.do(ctx, http.MethodDelete, key, nil, 0)
	if fault.Is(err, tier.Damaged) {
		return nil
	}
	return err
}

// Check fails unless the bucket exists and takes the keys.
func (b *Bucket) Check(ctx context.Context) error { return b.Delete(ctx, "no-such-object") }

const checkServer = "Nothing was lost. Check that the server is running and that archive.url names it, then repeat the command."

func (b *Bucket) do(ctx context.Context, method, key string, body []byte, limit int) ([]byte, error) {
	req, err := httpcall.NewRequest(ctx, method, b.base.JoinPath(key).String(), body)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(body)
	err = sigv4.New(func(o *v4.SignerOptions) { o.DisableDoublePathEscape, o.AddPayloadHashHeader = true, true }).SignRequest(&sigv4.SignRequestInput{
		Request: req, PayloadHash: sum[:], Service: "s3", Region: b.region,
		Credentials: credentials.Credentials{AccessKeyID: b.keys.Access, SecretAccessKey: b.keys.Secret, SessionToken: b.keys.Token},
	})
	if err != nil {
		return nil, err
	}
	// S3 answers InternalError and SlowDown in ordinary service, and expects another try.
	client := httpcall.Client{Timeout: 2 * time.Minute, Limit: limit, Retry: append(httpcall.Passing(), http.StatusInternalServerError)}
	switch reply, err := client.Do(req); {
	case err == nil, errors.Is(err, httpcall.ErrTooLarge):
		return reply.Body, nil
	case httpcall.Refused(err) != 0:
		return nil, b.refusal(method, key, reply)
	default:
		return nil, fault.New(fault.Unavailable, "cannot reach the archive at %s: %w", b.base, err).Fix(checkServer)
	}
}

func (b *Bucket) refusal(method, key string, resp httpcall.Reply) error {
	_, code, _ := strings.Cut(string(resp.Body), "<Code>")
	code, _, _ = strings.Cut(code, "<")
	remedy, region := checkServer, resp.Header.Get("X-Amz-Bucket-Region")
	switch {
	case code == "NoSuchKey":
		return fault.New(tier.Damaged, "the archive at %s has lost the object %s", b.base, key).
			Fix("Check that archive.url has not changed, or put the object back from a backup.")
	case code == "NoSuchBucket":
		remedy = "Create the bucket, or correct its name in archive.url."
	case region != "" && region != b.region:
		remedy = "The bucket is in " + text.Line(region, 40) + ". Name that region in archive.region and in the host of archive.url."
	case code == "AccessDenied" && method == http.MethodGet:
		remedy = "Let the keys get objects and list the bucket. S3 gives keys that may not list it this answer for a missing object too."
	case resp.Status < http.StatusInternalServerError && resp.Status != http.StatusTooManyRequests:
		remedy = "Check archive.url, archive.region and this machine's clock, and that the keys may put, get and delete objects."
	}
	return fault.New(fault.Unavailable, "the archive at %s answered %s", b.base, text.Line(fmt.Sprintf("%d %s %s", resp.Status, http.StatusText(resp.Status), code), 200)).Fix("%s", remedy)
}
