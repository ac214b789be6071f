"""Active efficient coding: eye movements that are learnt by how well they let two pictures be encoded together."""
