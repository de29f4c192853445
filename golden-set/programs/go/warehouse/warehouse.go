// Package warehouse keeps stock and ships it.
package warehouse

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"example.com/programs/machine"
)

var stock = map[string]int{}
var carriers []string

func Receive(sku string, count int)                { stock[sku] += count }
func OnHand(sku string) int                        { return stock[sku] }
func AddCarrier(name string)                       { carriers = append(carriers, name) }
func Pallets(boxes, each int) int                  { return boxes / each }
func ShipsToday(at time.Time) bool                 { return at.Hour() < 15 }
func Scanner(address string) (net.Listener, error) { return net.Listen("tcp", address) }

func Cheapest() (string, error) {
	if len(carriers) == 0 {
		return "", fmt.Errorf("no carriers configured")
	}
	return carriers[0], nil
}

func PickList(order map[string]int) (lines []string) {
	for sku, count := range order {
		lines = append(lines, fmt.Sprintf("%dx %s", count, sku))
	}
	return lines
}

func Track(parcel string) (status string, err error) {
	reply, err := http.Get("https://track.example.com/parcels/" + parcel)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	err = json.NewDecoder(reply.Body).Decode(&status)
	return status, err
}

type Printer struct{ Printed atomic.Int32 }

func (p *Printer) Queue() {
	go func() {
		machine.Work(40)
		p.Printed.Add(1)
	}()
}

type Bin struct{ Left atomic.Int32 }

func (b *Bin) Reserve() {
	machine.Work(12)
	if b.Left.Load() > 0 {
		machine.Work(4)
		b.Left.Add(-1)
	}
}
