# Replicas behind a router, one writer, and Qdrant. docs/operations.md has the steps.
#
# Applying this is your consent to downloads: each replica pulls MODEL and the embedder, and the writer
# the embedder. `rushlight models` shows their sizes and licences.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: rushlight
resources:
  - qdrant.yaml
  - writer.yaml
  - publish.yaml
  - replicas.yaml
  - router.yaml
images:
  - name: rushlight
    newName: rushlight # where you pushed the image
    newTag: 0.1.0
configMapGenerator:
  - name: rushlight-settings
    literals:
      - MODEL=smollm2-360m
      # Below the volume's root, which belongs to root and so cannot be made private.
      - RUSHLIGHT_HOME=/data/home
      - RUSHLIGHT_RAG__EMBEDDER=all-minilm-l6-v2
      - RUSHLIGHT_RAG__QDRANT_URL=http://qdrant:6333
      # Addresses, which probes and port-forwards use, need no entry.
      - RUSHLIGHT_ALLOWED_HOSTS=["rushlight","rushlight.rushlight","rushlight.rushlight.svc","rushlight.rushlight.svc.cluster.local","rushlight-writer","rushlight-writer.rushlight"]
      # Behind an Ingress, this admits its name and starts the links in citations.
      # - RUSHLIGHT_PUBLIC_URL=https://rushlight.example.com
  - name: rushlight-router
    files: [nginx.conf]
  - name: rushlight-publish
    files: [publish.py]
