// Package bakery runs ovens and prices bread.
package bakery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/programs/drivers"
	"example.com/programs/machine"
)

type Oven struct {
	mu      sync.Mutex
	waiting int
	lit     bool
	Baked   atomic.Int64
}

func (o *Oven) Load() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting++
	if !o.lit {
		o.lit = true
		go o.bake()
	}
}

func (o *Oven) bake() {
	o.mu.Lock()
	for ; o.waiting > 0; o.waiting-- {
		o.Baked.Add(1)
	}
	o.mu.Unlock()
	machine.Work(15)
	o.mu.Lock()
	o.lit = false
	o.mu.Unlock()
}

type Mixer struct{ bowls atomic.Int64 }

func (m *Mixer) Knead(ctx context.Context) <-chan struct{} {
	stopped := make(chan struct{})
	m.bowls.Add(1)
	go func() {
		defer close(stopped)
		defer m.bowls.Add(-1)
		<-ctx.Done()
		machine.Work(10)
	}()
	return stopped
}

func (m *Mixer) InUse() int64 {
	machine.Work(10)
	return m.bowls.Load()
}

func Preheat(dial *os.File) error {
	for range 10 {
		time.Sleep(10 * time.Millisecond)
		if syscall.Flock(int(dial.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			return nil
		}
	}
	return errors.New("still warming up after 100ms, allow more time")
}

func FlourPrice() (int, error) {
	reply, err := http.Get("https://mill.example.org/prices/rye")
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	var price struct{ Cents int }
	if err := json.NewDecoder(io.LimitReader(reply.Body, 1<<4)).Decode(&price); err != nil {
		return 0, fmt.Errorf("mill.example.org (%s, %d bytes): %w", reply.Status, reply.ContentLength, err)
	}
	return price.Cents, nil
}

func Label(spool, loaf string) (string, error) {
	text := drivers.Display(loaf)
	if status := drivers.Call("label"); status != 0 {
		return "", fmt.Errorf("status %d", status)
	}
	return text, os.WriteFile(spool, []byte(text), 0o600)
}
