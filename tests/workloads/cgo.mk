# One program with cgo, linked in each way, by the Go on the PATH and by Debian's older one.

CGO_FILES := $(addprefix $(WORKLOADS)/cgo_,new_plain new_stripped new_pie new_shared \
                 debian_stripped debian_pie debian_shared)

test-programs: $(CGO_FILES) $(WORKLOADS)/go_host

KERNEL_WORKLOADS += cgo_new_stripped

CGO_BUILD_stripped := -ldflags='-s -w'
CGO_BUILD_pie      := -buildmode=pie $(CGO_BUILD_stripped)
CGO_BUILD_shared   := -buildmode=c-shared $(CGO_BUILD_stripped)
CGO_GO_new         := go
CGO_GO_debian      := /usr/bin/go

$(CGO_FILES): $(WORKLOADS)/cgo_%: $(wildcard tests/workloads/go_cgo/*)
	cd tests/workloads/go_cgo && GOCACHE=$(abspath $(BUILD))/go-cache CGO_ENABLED=1 CC='$(CC)' \
	    $(CGO_GO_$(firstword $(subst _, ,$*))) build -buildvcs=false \
	    $(CGO_BUILD_$(lastword $(subst _, ,$*))) -o $(abspath $@)
