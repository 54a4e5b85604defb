package supervisor

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/djherbis/times"
	"google.golang.org/protobuf/proto"

	"github.com/carryover/carryover/host/internal/schema"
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

// describe sets the plugin's manifest, from the cache if its program is unchanged.
// A cache file is the program's identity, then its manifest, or nothing after a failure.
func (p *Plugin) describe(ctx context.Context) error {
	info, err := os.Stat(p.Program)
	if err != nil {
		return fmt.Errorf("its program %s is missing; install it again", p.Program)
	}
	identity := fmt.Appendf(nil, "%d %d %d\n", process.ProtocolVersion, info.Size(), info.ModTime().UnixNano())
	if stamps := times.Get(info); stamps.HasChangeTime() {
		identity = fmt.Appendf(identity, "%d\n", stamps.ChangeTime().UnixNano())
	}
	dir := filepath.Join(p.options.Home, "cache", "manifests")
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
	if ctx.Err() != nil {
		return err
	}
	encoded, _ := proto.Marshal(p.Manifest) // it has just come off the wire
	// Without a cache, as in a read-only home, starting is only slower.
	if cache, err := safefile.New(dir, p.options.lockDir()); err == nil && !bytes.Equal(cached, append(identity, encoded...)) {
		_ = cache.Write(ctx, name, append(identity, encoded...))
	}
	return err
}

func (p *Plugin) ask(ctx context.Context, timeout time.Duration) (*pb.Manifest, error) {
	running, err := process.Start(ctx, process.Options{
		Program: p.Program, Env: bareEnvironment(p.options.Environ), Timeout: timeout, Log: p.logWriter(),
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
		return nil, fmt.Errorf("its manifest is unusable: %w; its author must mend that", err)
	}
	return manifest, nil
}

func (p *Plugin) check(manifest *pb.Manifest) error {
	if manifest.GetName() != p.Name {
		return fmt.Errorf("it calls itself %q, so its program must be named %s%s", manifest.GetName(), programPrefix, manifest.GetName())
	}
	for _, setting := range manifest.GetSettings() {
		if _, err := schema.Parse([]byte(setting.GetSchema())); err != nil {
			return fmt.Errorf("setting %s: %w", setting.GetKey(), err)
		}
	}
	return manifest.Validate()
}
