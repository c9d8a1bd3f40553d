"""What changes from one model, prompt or other condition to another, paired by place."""
