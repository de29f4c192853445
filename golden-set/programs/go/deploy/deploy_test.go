package deploy

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

var artifact string

func TestMain(m *testing.M) {
	dir, _ := os.MkdirTemp("", "build")
	artifact = filepath.Join(dir, "app.tar")
	m.Run()
	os.RemoveAll(dir)
}

func TestBuild(t *testing.T) {
	if err := os.WriteFile(artifact, []byte("v1"), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestArtifactIsNotEmpty(t *testing.T) {
	info, err := os.Stat(artifact)
	if err != nil || info.Size() == 0 {
		t.Fatalf("no usable artifact: %v", err)
	}
}

func TestRunsFromAnyFolder(t *testing.T) {
	if err := os.Chdir(os.TempDir()); err != nil || !Newer("2", "1") {
		t.Fatal(err)
	}
}

func TestSourceShipsWithTheRelease(t *testing.T) {
	if _, err := os.ReadFile("deploy.go"); err != nil {
		here, _ := os.Getwd()
		t.Fatalf("%v (in %s)", err, here)
	}
}

func TestTenIsNewerThanNine(t *testing.T) {
	if !Newer("1.10.0", "1.9.0") {
		t.Error("1.10.0 should be newer than 1.9.0")
	}
}

func TestTagNamesTheMoment(t *testing.T) {
	want := time.Now().Format("20060102-150405")
	if got := Tag(); got != want {
		t.Errorf("tag %s, want %s", got, want)
	}
}

func TestCanaryIsAWebHost(t *testing.T) {
	if host := Canary([]string{"web-1", "web-2", "worker-1"}); !strings.HasPrefix(host, "web") {
		t.Errorf("canary went to %s", host)
	}
}

func TestBaseImageExists(t *testing.T) {
	if _, err := Manifest("base/runtime"); err != nil {
		t.Fatal(err)
	}
}

func stage(t *testing.T, version string) {
	t.Parallel()
	if err := Stage(filepath.Join(os.TempDir(), "release"), version); err != nil {
		t.Error(err)
	}
}

func TestStageBlue(t *testing.T) { stage(t, "blue") }

func TestStageGreen(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(os.TempDir(), "release")
	for Stage(dir, "green") != nil {
		runtime.Gosched()
	}
}

func TestRollbackToThePreviousRelease(t *testing.T) {
	if got, err := Rollback([]string{"v1", "v2"}); got != "v1" {
		t.Fatal(err)
	}
}

func TestRolloutIsStillRunning(t *testing.T) {
	var rollout Rollout
	rollout.Begin()
	time.Sleep(25 * time.Millisecond)
	if phase := rollout.Phase(); phase != "running" {
		t.Errorf("phase is %q", phase)
	}
}

func TestSummaryWhileHostsJoin(t *testing.T) {
	var fleet Fleet
	summary := make(chan string, 1)
	go func() { summary <- fleet.Summary() }()
	time.AfterFunc(10*time.Millisecond, func() { fleet.Add("web-3") })
	select {
	case <-summary:
	case <-time.After(time.Second):
		stacks := make([]byte, 1<<16)
		for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
			if strings.Contains(stack, "(*Fleet)") {
				t.Log(stack)
			}
		}
		t.Fatal("no summary within a second")
	}
}

func TestPreflight(t *testing.T) {
	if Preflight() != 0 {
		t.FailNow()
	}
}
