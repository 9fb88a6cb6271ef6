"""Word embeddings and LSTMs over padded sequences."""

import torch
from torch import Tensor, nn

from gte.data.batch import Sentences
from gte.data.lexicon import PADDING
from gte.layers.dropout import Dropout
from gte.layers.masked import Masked
from gte.layers.stepwise import stepwise


class Words(nn.Module):
    def __init__(self, vectors: Tensor, trained: bool) -> None:
        super().__init__()
        self.table = nn.Embedding.from_pretrained(
            vectors.clone(), freeze=not trained, padding_idx=PADDING
        )
        self.width = vectors.shape[1]

    def forward(self, sentences: Sentences) -> Masked:
        return Masked(self.table(sentences.words), sentences.lengths)


class LSTM(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, width, batch_first=True)
        with torch.no_grad():  # Start with an open forget gate, as TensorFlow's cells do.
            self.lstm.get_parameter("bias_ih_l0")[width : 2 * width] += 1

    def forward(self, sequence: Masked) -> Masked:
        if sequence.values.is_cpu and not torch.is_grad_enabled():
            return sequence.holding(stepwise(self.lstm, sequence))
        # Padded input reaches oneDNN and packed input does not. Padding comes last, so it
        # cannot change the states before it.
        if not sequence.values.is_cuda:
            return sequence.holding(self.lstm(sequence.values)[0])
        with torch.autocast("cuda", enabled=False):  # cuDNN might take float16, and underflow.
            return sequence.holding(self.lstm(sequence.values.float())[0])


class BiLSTM(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.onward = LSTM(inputs, width)
        self.backward = LSTM(inputs, width)

    def forward(self, sequence: Masked) -> tuple[Masked, Masked]:
        """Each direction's states, both in the sequence's order."""
        return self.onward(sequence), self.backward(sequence.reversed()).reversed()

    def last_states(self, sequence: Masked) -> Tensor:
        """Each direction's state after it has read everything, [batch, 2 * width]."""
        ends = self.onward(sequence).last(), self.backward(sequence.reversed()).last()
        return torch.cat(ends, dim=-1)


class SentenceVector(nn.Module):
    """An LSTM's last state over a sentence's words."""

    def __init__(self, words: Words, width: int, dropout: float) -> None:
        super().__init__()
        self.words = words
        self.dropout = Dropout(dropout)
        self.lstm = LSTM(words.width, width)

    def forward(self, sentences: Sentences) -> Tensor:
        words = self.words(sentences)
        return self.lstm(words.holding(self.dropout(words.values))).last()
