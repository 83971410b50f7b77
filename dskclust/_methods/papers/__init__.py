"""SNN, D-SNN and RACHET as published, and their tuning."""
