ANSWERS = {
    "warm_up_accuracy": {
        "right": [
            "def accuracy(a, b): return round(sum(x == y for x, y in zip(a, b)) / len(a), 3)",
            "from sklearn.metrics import accuracy_score as accuracy",
        ],
        "wrong": [
            ("def accuracy(a, b): return (a == b).sum()", "count-not-share"),
            ("def accuracy(a, b): return (a != b).mean()", "error-rate"),
            ("def accuracy(a, b): return 1 - abs(a - b).mean()", "labels-subtracted"),
            ("def accuracy(a, b): return (a == b).mean() * 100", "percentage"),
            ("def accuracy(a, b): return 0.75", "other"),
        ],
    },
}
