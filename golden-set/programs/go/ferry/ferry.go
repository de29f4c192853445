// Package ferry books and loads crossings.
package ferry

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/programs/drivers"
	"example.com/programs/machine"
)

type Ramp struct {
	lane   chan string
	closed chan struct{}
	aboard chan int
}

func NewRamp() *Ramp {
	r := &Ramp{make(chan string, 8), make(chan struct{}), make(chan int)}
	go func() {
		for count := 0; ; count++ {
			select {
			case <-r.lane:
				machine.Work(10)
			case <-r.closed:
				r.aboard <- count
				return
			}
		}
	}()
	return r
}

func (r *Ramp) Accept(vehicle string) { r.lane <- vehicle }

func (r *Ramp) LoadRemaining() int {
	close(r.closed)
	return <-r.aboard
}

type Desk struct {
	mu     sync.Mutex
	cabins []string
}

func (d *Desk) Book(name string) {
	d.mu.Lock()
	full := len(d.cabins) >= 4
	d.mu.Unlock()
	if full {
		return
	}
	machine.Work(10)
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.cabins) < 4 {
		d.cabins = append(d.cabins, name)
	}
}

func (d *Desk) Manifest() int {
	machine.Work(15)
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.cabins)
}

func Clearance(ctx context.Context, seconds int) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds*1e6))
	defer cancel()
	granted := make(chan struct{})
	go func() { machine.Work(30); close(granted) }()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("harbour.example.net:443: %w", ctx.Err())
	}
}

func Next(sailings map[string]int, after time.Time) (ship string) {
	shortest := 24
	for name, hour := range sailings {
		if wait := (hour - after.Hour() + 24) % 24; wait < shortest {
			ship, shortest = name, wait
		}
	}
	return ship
}

func Placard(decks map[string]int) string {
	return drivers.Print(strings.Join(slices.Sorted(maps.Keys(decks)), " "))
}

func Ballast(tanks int) []int {
	statuses := make([]int, tanks)
	var pumps sync.WaitGroup
	for tank := range tanks {
		pumps.Add(1)
		go func() { defer pumps.Done(); statuses[tank] = drivers.Call("trim") }()
	}
	pumps.Wait()
	return statuses
}
