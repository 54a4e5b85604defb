package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/host/internal/schema"
	"github.com/carryover/carryover/host/internal/stamp"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// startTimeout is below the ten seconds that the least patient client gives a server.
	startTimeout = 8 * time.Second
	// retryTimeout is for a program that could not be described last time, so
	// that one which hangs does not hold up every start and every hook.
	retryTimeout = 500 * time.Millisecond
)

// CacheDir holds the manifests. It changes when any host finds a plugin changed.
func CacheDir(home string) string { return filepath.Join(home, "cache", "manifests") }

// identityOf changes whenever a program does, and is empty if it is missing.
func identityOf(program string) string {
	if !paths.Exists(program) {
		return ""
	}
	return fmt.Sprintln(process.ProtocolVersion, stamp.Text(program))
}

// Declared is the plugin's manifest or, while it is broken, the one that it last gave. It may be nil.
func (p *Plugin) Declared() *pb.Manifest { return cmp.Or(p.Manifest, p.last) }

// MayBeSink is true for a sink, and for a plugin of the user's that has never said what it is.
func (p *Plugin) MayBeSink() bool {
	if p.Declared() != nil {
		return p.Declared().GetSink() != nil
	}
	return p.Name == bundledSink || !slices.Contains(bundled, p.Name)
}

func (p *Plugin) lastName() string { return p.Name + ".last" }

func (p *Plugin) recall() {
	last := &pb.Manifest{}
	encoded, _ := os.ReadFile(filepath.Join(CacheDir(p.options.Home), p.lastName())) // an empty one fails the check
	if proto.Unmarshal(encoded, last) == nil && p.check(last) == nil {
		p.last = last
	}
}

// describe sets the plugin's manifest, from the cache if its program is unchanged.
// A cache file is the program's identity, then its manifest, or nothing after a failure.
func (p *Plugin) describe(ctx context.Context) (err error) {
	if p.identity == "" {
		return fmt.Errorf("its program %s is missing; install it again", p.Program)
	}
	identity, dir := []byte(p.identity), CacheDir(p.options.Home)
	name := fmt.Sprintf("%s-%.8x", p.Name, sha256.Sum256([]byte(p.Program)))

	timeout := startTimeout
	cached, _ := os.ReadFile(filepath.Join(dir, name)) // a miss has no identity
	if encoded, current := bytes.CutPrefix(cached, identity); current && !p.options.Fresh {
		manifest := &pb.Manifest{}
		if len(encoded) == 0 {
			timeout = retryTimeout
		} else if proto.Unmarshal(encoded, manifest) == nil && p.check(manifest) == nil {
			p.Manifest = manifest
			return nil
		}
	}
	p.Manifest, err = p.ask(ctx, timeout)
	if ctx.Err() != nil || errors.Is(err, process.ErrSandbox) {
		return err
	}
	encoded, _ := proto.Marshal(p.Manifest) // it has just come off the wire
	// Without a cache, as in a read-only home, starting is only slower.
	if cache, err := safefile.New(dir, p.options.lockDir()); err == nil && !bytes.Equal(cached, append(identity, encoded...)) {
		if p.Manifest != nil {
			_ = cache.Write(ctx, p.lastName(), encoded)
		}
		_ = cache.Write(ctx, name, append(identity, encoded...))
	}
	if err != nil {
		p.Log.Info("does not work", "error", err)
	}
	return err
}

func (p *Plugin) ask(ctx context.Context, timeout time.Duration) (*pb.Manifest, error) {
	running, err := process.Start(ctx, process.Options{
		Program: p.Program, Env: bareEnvironment(p.options.Environ), Timeout: timeout, Log: p.Log,
	})
	if err != nil {
		return nil, err
	}
	defer running.Stop()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	manifest, err := running.Describe(ctx, &pb.DescribeRequest{})
	if err == nil {
		err = p.check(manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("its manifest is unusable: %s; its author must fix that", status.Convert(err).Message())
	}
	return manifest, nil
}

// check takes any name from a plugin that has none yet.
func (p *Plugin) check(manifest *pb.Manifest) error {
	if p.Name != "" && manifest.GetName() != p.Name {
		return fmt.Errorf("it calls itself %q, so its program must be named %s%s", manifest.GetName(), ProgramPrefix, manifest.GetName())
	}
	for _, setting := range manifest.GetSettings() {
		if _, err := schema.Parse([]byte(setting.GetSchema())); err != nil {
			return fmt.Errorf("setting %s: %w", setting.GetKey(), err)
		}
	}
	return manifest.Validate()
}
