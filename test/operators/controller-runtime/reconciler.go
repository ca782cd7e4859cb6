package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// BucketReconciler keeps a ConfigMap for each Bucket.
type BucketReconciler struct {
	client.Client
	Recorder  events.EventRecorder
	Finalizer string
}

func (r *BucketReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	bucket := &Bucket{}
	if err := r.Get(ctx, request.NamespacedName, bucket); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if bucket.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.provision(ctx, bucket)
	}
	if !controllerutil.ContainsFinalizer(bucket, r.Finalizer) {
		return ctrl.Result{}, nil
	}
	if bucket.Spec.Cleanup == "slow" {
		ctrl.LoggerFrom(ctx).Info("Emptying the bucket")
		return ctrl.Result{RequeueAfter: 10 * time.Second}, nil
	}
	if err := r.cleanUp(ctx, bucket); err != nil {
		r.Recorder.Eventf(bucket, nil, corev1.EventTypeWarning, "CleanupFailed", "Delete", "%v", err)
		return ctrl.Result{}, err
	}
	controllerutil.RemoveFinalizer(bucket, r.Finalizer)
	return ctrl.Result{}, r.Update(ctx, bucket)
}

func (r *BucketReconciler) provision(ctx context.Context, bucket *Bucket) error {
	if controllerutil.AddFinalizer(bucket, r.Finalizer) {
		if err := r.Update(ctx, bucket); err != nil {
			return err
		}
	}
	return client.IgnoreAlreadyExists(r.Create(ctx, settingsOf(bucket)))
}

func (r *BucketReconciler) cleanUp(ctx context.Context, bucket *Bucket) error {
	if bucket.Spec.Cleanup == "failing" {
		return errors.New("storage backend replied 500: checksum mismatch")
	}
	if err := r.Delete(ctx, settingsOf(bucket)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting settings: %w", err)
	}
	return nil
}

// The ConfigMap has no owner reference, so its absence shows that the cleanup ran.
func settingsOf(bucket *Bucket) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: bucket.Namespace, Name: bucket.Name}}
}
