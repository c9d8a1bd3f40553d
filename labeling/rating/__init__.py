"""Who rates what: the queue, rounds, samples, training, adjudication and agreement."""
