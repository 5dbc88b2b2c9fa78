"""The baseline for training speed: DistilBERT in stock transformers, fp32, padded to 64, batches of 16, Adam."""

import time

import torch
from measuring import Labelled
from transformers import AutoModel, AutoTokenizer

ENCODER = "distilbert/distilbert-base-uncased"
BATCH, WARM_UP_STEPS, TIMED_STEPS = 16, 3, 25


def rows_per_second(train: Labelled) -> float:
    """One linear layer stands in for the head, which favours the baseline. Every step costs the same."""
    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).train()
    classes = {label: number for number, label in enumerate(sorted(set(train.labels)))}
    head = torch.nn.Linear(encoder.config.hidden_size, len(classes))
    optimizer = torch.optim.Adam([{"params": encoder.parameters(), "lr": 3e-5}, {"params": head.parameters()}], 5e-4)
    times = []
    for start in range(0, BATCH * (WARM_UP_STEPS + TIMED_STEPS), BATCH):
        started, rows = time.perf_counter(), slice(start, start + BATCH)
        batch = tokenizer(train.texts[rows], padding="max_length", truncation=True, max_length=64, return_tensors="pt")
        states = encoder(input_ids=batch["input_ids"], attention_mask=batch["attention_mask"]).last_hidden_state
        truth = torch.tensor([classes[label] for label in train.labels[rows]])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(head(states[:, 0]), truth).backward()
        optimizer.step()
        times.append(time.perf_counter() - started)
    return BATCH * TIMED_STEPS / sum(times[WARM_UP_STEPS:])
