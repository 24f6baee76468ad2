import datetime

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('billing', '0010_alerts_already_sent'),
    ]

    operations = [
        # A plan that is already running keeps the whole month's credits.
        migrations.AddField(
            model_name='account',
            name='prepaid_from',
            field=models.DateTimeField(default=datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC), editable=False),
        ),
        migrations.AlterField(
            model_name='account',
            name='prepaid_from',
            field=models.DateTimeField(default=django.utils.timezone.now, editable=False),
        ),
        migrations.AlterField(
            model_name='entry',
            name='kind',
            field=models.CharField(choices=[('reset', 'Monthly credits'), ('allowance', 'Change of monthly credits'), ('grant', 'Grant'), ('reversal', 'Grant reversed'), ('purchase', 'Bought'), ('refund', 'Payment refunded or disputed'), ('restore', 'Payment restored'), ('take_back', 'Code taken back'), ('lapse', 'Unused at the end of the month'), ('hold', 'Hold'), ('settle', 'Settled'), ('release', 'Released'), ('expire', 'Expired')], max_length=16, verbose_name='kind'),
        ),
        migrations.AlterField(
            model_name='purchase',
            name='state',
            field=models.CharField(choices=[('unpaid', 'Not paid'), ('pending', 'Waiting for the payment'), ('failed', 'Payment failed'), ('paid', 'Paid'), ('partly_refunded', 'Partly refunded'), ('refunded', 'Refunded'), ('disputed', 'Disputed'), ('redeemed', 'Redeemed'), ('taken_back', 'Code taken back')], max_length=16, verbose_name='state'),
        ),
    ]
