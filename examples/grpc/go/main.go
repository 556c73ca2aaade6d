// Creates a task, claims it and completes it, through Steward's gRPC API.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	taskv1 "example.com/steward/gen/steward/task/v1"
)

func dial(address string) (*grpc.ClientConn, error) {
	if host, isTLS := strings.CutPrefix(address, "https://"); isTLS {
		return grpc.NewClient(host, grpc.WithTransportCredentials(credentials.NewTLS(nil)))
	}
	return grpc.NewClient(strings.TrimPrefix(address, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
}

func fieldAtFault(err error) string {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info.Metadata["field"]
		}
	}
	return ""
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	connection := must(dial(cmp.Or(os.Getenv("STEWARD_ADDRESS"), "127.0.0.1:7420")))
	defer connection.Close()
	tasks := taskv1.NewTaskServiceClient(connection)
	project, agent := os.Getenv("STEWARD_PROJECT"), "go-example"

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("STEWARD_TOKEN"))

	// With a request id, the call is safe to repeat.
	create := &taskv1.CreateTaskRequest{Project: project, Title: "Hello from Go", RequestId: rand.Text()}
	task := must(tasks.CreateTask(ctx, create)).Task
	fmt.Println("created", task.Id, task.Status)

	task = must(tasks.ClaimTask(ctx, &taskv1.ClaimTaskRequest{Project: project, Id: &task.Id, Agent: agent})).Task
	fmt.Println("claimed", task.Id, task.Status)

	// An agent that pushed its work would give Branch instead.
	task = must(tasks.CompleteTask(ctx, &taskv1.CompleteTaskRequest{Id: task.Id, Agent: &agent, NoChanges: true})).Task
	fmt.Println("completed", task.Id, task.Status)

	if _, err := tasks.CreateTask(ctx, &taskv1.CreateTaskRequest{Project: project, Title: ""}); err != nil {
		fmt.Println("refused", status.Code(err), fieldAtFault(err))
	}
}
