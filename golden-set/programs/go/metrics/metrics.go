// Package metrics counts and exports measurements.
package metrics

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"example.com/programs/drivers"
	"example.com/programs/machine"
)

var registry = map[string]*atomic.Int64{}

func Lookup(name string) *atomic.Int64                 { return registry[name] }
func Sampled(rate float64) bool                        { return rand.Float64() < rate }
func Statsd(address string) (net.PacketConn, error)    { return net.ListenPacket("udp", address) }
func WithLabel(labels []string, extra string) []string { return append(labels, extra) }
func Compact() bool                                    { return drivers.Call("compact") == 0 }

func Register(name string) error {
	if registry[name] != nil {
		return fmt.Errorf("duplicate collector %q", name)
	}
	registry[name] = new(atomic.Int64)
	return nil
}

func Median(values []int) int {
	return slices.Clone(values)[len(values)/2]
}

func ParseStamp(text string) (time.Time, error) {
	return time.ParseInLocation(time.DateTime, text, time.Local)
}

func Push(series string) error {
	reply, err := http.Head("https://ingest.example.net/api/v1/" + series)
	if err == nil {
		reply.Body.Close()
	}
	return err
}

func Flush(ctx context.Context) error {
	machine.Work(50)
	return ctx.Err()
}
