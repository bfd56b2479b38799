"""Clusters documents by image and text, without labels: kernel PCA, then k-means."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import KernelPCA
from sklearn.preprocessing import normalize

from classifier.analysis.similarity import compute_similarity_matrix
from classifier.documents import Document

MIN_DOCUMENT_COUNT = 4
# Smaller clusters are compact by chance, so they are listed last.
MIN_RANKED_CLUSTER_SIZE = 3


def cluster_documents(documents: Sequence[Document]) -> list[list[int]]:
    """Return the document indices of about sqrt(n) clusters: many, because small ones are purer.

    The most compact cluster comes first, and within each the document nearest to its centroid.
    """
    if len(documents) < MIN_DOCUMENT_COUNT:
        return [[row] for row in range(len(documents))]
    kernel = compute_similarity_matrix(documents, text_weight=0.5)
    cluster_count = round(len(documents) ** 0.5)
    pca = KernelPCA(cluster_count, kernel="precomputed", eigen_solver="randomized", random_state=0)
    points = normalize(pca.fit_transform(kernel))
    kmeans = KMeans(cluster_count, n_init=3, random_state=0).fit(points)
    distances = kmeans.transform(points).min(axis=1)
    clusters = [np.flatnonzero(kmeans.labels_ == label) for label in np.unique(kmeans.labels_)]
    clusters.sort(key=lambda rows: (len(rows) < MIN_RANKED_CLUSTER_SIZE, distances[rows].mean()))
    return [rows[np.argsort(distances[rows])].tolist() for rows in clusters]
